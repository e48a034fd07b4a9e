"""The converted models on disk. A model's folder appears by one rename, so if it is there, it is whole.

<store>/<model>/<version>/    ready to run
<store>/.partial/<model>/     a download or conversion that has not finished
"""

import hashlib
import os
import re
import shutil
import time
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from agents.connectors.local import hub
from agents.connectors.local.architecture import CONFIG, TOKENIZER, WEIGHTS, read_architecture
from agents.connectors.local.conversion import convert
from agents.connectors.local.prompt import Template
from agents.errors import BackendError, Cause
from agents.translation import translatable as _
from agents.updates import Progress

FORMAT = "v1"
"""Changes with the graphs, so that models are converted again."""

POLL_SECONDS = 0.5


def title(model: str) -> str:
    """A name that anyone may see: a folder's place on the server is left out."""
    return Path(model).name


def obtain(model: str, store: Path) -> Generator[Progress, None, Path]:
    """The folder of the converted model, which is downloaded and converted first if need be."""
    source = _source_folder(model)
    ready = store / _folder_name(model, source) / _version(source)
    # One lock for all threads and processes. Its holder posts its progress for those who wait.
    lock, bulletin = FileLock(store / ".lock"), store / ".progress"
    while not ready.exists():
        try:
            held = lock.acquire(blocking=False)
        except Timeout:
            time.sleep(POLL_SECONDS)
            yield _posted(bulletin)
            continue
        with held, closing(_install(model, source, ready, store / ".partial" / ready.parent.name)) as steps:
            if ready.exists():
                break
            try:
                for progress in steps:
                    bulletin.write_bytes(msgspec.json.encode(progress))
                    yield progress
            finally:
                bulletin.unlink(missing_ok=True)
    return ready


def _posted(bulletin: Path) -> Progress:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(bulletin.read_bytes(), type=Progress)
    return Progress(_("Preparing the built-in model"))


def _install(model: str, source: Path | None, ready: Path, partial: Path) -> Generator[Progress]:
    converted = partial / "converted"
    shutil.rmtree(converted, ignore_errors=True)
    converted.mkdir(parents=True)
    try:
        if not source:
            yield from _download(model, partial)
        for fraction in convert(source or partial, converted):
            yield Progress(f"Converting {title(model)}", fraction)
    except BackendError as error:
        if not error.cause.is_brief:
            shutil.rmtree(partial)
        raise
    shutil.rmtree(ready.parent, ignore_errors=True)
    ready.parent.mkdir(exist_ok=True)
    converted.rename(ready)
    shutil.rmtree(partial)


def _download(model: str, folder: Path) -> Iterator[Progress]:
    yield Progress(f"Downloading {title(model)}")
    # What cannot be run is refused by its small files, before the weights are fetched.
    yield from _fetch(model, folder / CONFIG)
    read_architecture(folder)
    yield from _fetch(model, folder / TOKENIZER)
    Template(folder)
    yield from _fetch(model, folder / WEIGHTS)


def _fetch(model: str, target: Path) -> Iterator[Progress]:
    if not target.exists():
        for done, total in hub.download(model, target):
            if target.name == WEIGHTS:
                yield Progress(f"Downloading {title(model)}: {done / 1e6:.0f} of {total / 1e6:.0f} MB", done / total)


def _source_folder(model: str) -> Path | None:
    """The folder that `model` names, or None if it is to be taken as a Hugging Face id."""
    folder = Path(os.path.expanduser(model))  # noqa: PTH111 (`Path.expanduser` raises for an unknown user.)
    if not (folder.is_absolute() or (model and folder.is_dir())):
        return None
    if missing := [name for name in (CONFIG, TOKENIZER, WEIGHTS) if not (folder / name).is_file()]:
        raise BackendError(Cause.NOT_FOUND, f"The folder {folder} has no {', '.join(missing)}.")
    return folder.resolve()


def _folder_name(model: str, source: Path | None) -> str:
    readable = re.sub(r"[^\w-]", "_", title(model))[:64]
    return f"{readable}-{_digest(str(source or model))}"


def _version(source: Path | None) -> str:
    """A folder's model is converted again when its files change."""
    if not source:
        return FORMAT
    files = [(source / name).stat() for name in (CONFIG, TOKENIZER, WEIGHTS)]
    return f"{FORMAT}-{_digest(str([(file.st_size, file.st_mtime_ns) for file in files]))}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]
