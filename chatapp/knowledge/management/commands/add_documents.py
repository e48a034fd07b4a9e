import asyncio
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from io import TextIOWrapper
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from chatapp import database, documents
from chatapp.catalog.models import Collection
from chatapp.knowledge.indexing import index_next
from chatapp.knowledge.models import Document, State

PLAIN = (".md", ".markdown", ".txt", ".text", ".rst", ".csv", ".tsv")
SUFFIXES = (".pdf", ".docx", ".doc", ".html", ".htm", ".xhtml", *PLAIN)


class Command(BaseCommand):
    help = "Make a collection hold a folder's documents, and index them. Run again, it follows what has changed there."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("collection")
        parser.add_argument("folder", type=Path)

    def handle(self, *, collection: str, folder: Path, **options: Any) -> None:
        if isinstance(sys.stdout, TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        database.migrate()
        if not (found := Collection.objects.filter(slug=collection).first()):
            raise CommandError(f"There is no collection named {collection!r}. Make it in admin, or with `apply`.")
        if not folder.is_dir():
            raise CommandError(f"{folder} is not a folder.")
        folder = folder.resolve()
        try:
            self._mirror(found, folder)
        except OSError as error:  # Of a folder. To go on would remove its documents, as if they were gone.
            raise CommandError(f"{error.filename}: {error.strerror}.") from None
        asyncio.run(self._index(found))
        rows = found.documents.filter(folder=str(folder))
        for name, problem in rows.exclude(problem="").order_by("name").values_list("name", "problem"):
            self.stdout.write(problem if problem.startswith(name) else f"{name}: {problem}")
        self.stdout.write(f"Ready: {rows.filter(state=State.READY).count()} of {rows.count()}.")

    def _mirror(self, collection: Collection, folder: Path) -> None:
        files = {Document.clean_name(path.relative_to(folder).as_posix()): path for path in _files(folder)}
        wanted = {name: path for name, path in files.items() if name.lower().endswith(SUFFIXES)}
        if not wanted:  # A drive that is not mounted must not empty the collection.
            raise CommandError(f"{folder} holds no PDF, Word, Markdown, text, HTML or CSV file.")
        for other in (it for it in collection.documents.exclude(folder=str(folder)) if it.name in wanted):
            if not other.folder or Path(other.folder, other.name).exists():
                raise CommandError(
                    f"The collection has a {other.name} from {other.folder or 'an upload'}. Rename or delete one."
                )
        changes = []
        for name, path in wanted.items():
            try:
                with path.open("rb") as file:
                    data = file.read(documents.MAX_BYTES + 1)
                changes.append(Document.objects.put(collection, name, data, str(folder)))
            except OSError as error:
                self.stdout.write(f"{name}: {error.strerror}.")
        gone = [document for document in collection.documents.filter(folder=str(folder)) if document.name not in wanted]
        for document in gone:
            document.delete()
        changed, unchanged = changes.count(True), changes.count(False)
        self.stdout.write(f"New or changed: {changed}. Unchanged: {unchanged}. Removed: {len(gone)}.")
        if skipped := sorted(files.keys() - wanted.keys()):
            self.stdout.write(f"Of other kinds, and left out: {len(skipped)}, such as {', '.join(skipped[:5])}.")

    async def _index(self, collection: Collection) -> None:
        """A server that is running shares the work."""
        rows = Document.objects.filter(collection=collection)
        while left := await database.read(rows.under_way().count):
            if self.stdout.isatty():
                self.stdout.write(f"Indexing: {left:,} to go. ", ending="\r")
            if not await index_next(rows):
                await asyncio.sleep(0.5)


def _files(folder: Path) -> Iterator[Path]:
    """Without what is hidden, Word's lock files, and links, which could lead anywhere."""
    for path in sorted(folder.iterdir()):
        if not (path.name.startswith((".", "~$")) or path.is_symlink()):
            yield from _files(path) if path.is_dir() else filter(Path.is_file, [path])
