"""The files of an export, whether it is a zip, a zip of zips, an unzipped folder or one JSON file."""

import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from django.conf import settings
from django.utils.translation import gettext as _

from chatapp.transfer.limits import MAX_BYTES, MAX_FILES, MAX_NESTED_ZIPS, UnreadableError

# ChatGPT begins an attachment's name with its own kind of id, and the others with a UUID.
_ASSET = re.compile(r"file-[A-Za-z0-9]{4,}|file_[0-9a-f]{4,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_ZIP_START = b"PK"


@dataclass(frozen=True)
class Member:
    name: str
    size: int
    opener: Callable[[], IO[bytes]]

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with _explained(self.name), self.opener() as file:
            yield file


class Bundle(ExitStack):
    def __init__(self, heartbeat: Callable[[], None]) -> None:
        super().__init__()
        self.documents: list[Member] = []
        """The files that may hold conversations."""
        self.assets: dict[str, Member] = {}
        self.names: dict[str, str] = {}
        """The original names of files, where the export lists them."""
        self.errors: list[str] = []
        """Why some of the zips in it cannot be opened."""
        self.heartbeat = heartbeat
        self._files = self._bytes = 0

    def add(self, source: Path | list[Member]) -> None:
        if isinstance(source, Path):
            self._add_path(source)
        else:
            for member in source:
                self._add(member, 0, is_chosen=len(source) == 1)

    def _add_path(self, path: Path) -> None:
        with _explained(path.name):
            if path.is_dir():
                self.add([_on_disk(file) for file in sorted(islice(path.rglob("*"), 2 * MAX_FILES)) if file.is_file()])
                return
            self._add(_on_disk(path), 0, is_chosen=True)
            if path.stem.startswith("conversations") and not self.assets:  # Its images are beside it, once unzipped.
                for file in islice(chain(path.parent.glob("file*"), path.parent.glob("*/file*")), MAX_FILES):
                    if (asset := _ASSET.match(file.name)) and file.is_file():
                        self.assets.setdefault(asset[0], _on_disk(file))

    def name_of(self, key: str) -> str:
        if not (member := self.assets.get(key)):
            return key
        return self.names.get(member.name) or member.name.removeprefix(f"{key}-")

    def _add(self, member: Member, nesting: int, *, is_chosen: bool = False) -> None:
        """A file that someone has chosen is judged by its content, whatever its name."""
        self._files, self._bytes = self._files + 1, self._bytes + member.size
        if self._files > MAX_FILES or self._bytes > MAX_BYTES:
            message = _("An export can hold up to %(files)d files and %(size)d GB.")
            raise UnreadableError(message % {"files": MAX_FILES, "size": MAX_BYTES // 1000**3})
        name = member.name.lower()
        if is_chosen:
            with member.open() as file:
                name = ".zip" if file.read(2) == _ZIP_START else ".json"
        elif name.startswith("._"):  # The twin that macOS gives each file.
            return
        elif asset := _ASSET.match(member.name):
            self.assets.setdefault(asset[0], member)
            if asset[0].startswith("file") or not name.endswith((".json", ".zip")):
                return
        if name.endswith(".zip"):
            try:
                self._add_zip(member, nesting + 1)
            except UnreadableError as error:
                if is_chosen or self._files > MAX_FILES or self._bytes > MAX_BYTES:
                    raise
                self.errors.append(str(error))
        elif name.endswith((".json", ".json.txt", ".jsonl")):
            self.documents.append(member)

    def _add_zip(self, member: Member, nesting: int) -> None:
        if nesting > MAX_NESTED_ZIPS:
            raise UnreadableError(_("%(name)s is inside too many zips. Unzip some.") % {"name": member.name})
        with _explained(member.name):
            file = self.enter_context(member.opener())
            if nesting > 1:  # Seeking in a compressed file would unpack it again from its start.
                packed, file = file, self.enter_context(TemporaryFile(dir=settings.DATA_DIR))  # noqa: SIM115
                while data := packed.read(2**20):
                    file.write(data)
                    self.heartbeat()
            archive = self.enter_context(zipfile.ZipFile(file))
        for info in sorted(archive.infolist(), key=lambda info: info.filename):
            if name := re.split(r"[/\\]", info.filename)[-1]:
                if info.flag_bits & 1:
                    message = _("%(name)s has a password. Unzip it, and import the folder.")
                    raise UnreadableError(message % {"name": member.name})
                self._add(Member(name, info.file_size, partial(archive.open, info)), nesting)


def _on_disk(path: Path) -> Member:
    return Member(path.name, path.stat().st_size, lambda: path.open("rb"))


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except zipfile.BadZipFile, zlib.error, EOFError:
        raise UnreadableError(_("%(name)s is cut short or damaged. Download it again.") % {"name": name}) from None
    except NotImplementedError:
        message = _("%(name)s is compressed in a way that Parley cannot read. Unzip it, and import the folder.")
        raise UnreadableError(message % {"name": name}) from None
    except OSError as error:
        raise UnreadableError(f"{name}: {error.strerror or error}.") from None
