"""Writing a backup. It reads one snapshot of the database, and holds up no writer."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import batched
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import msgspec
from django.apps.registry import Apps
from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.models import ExpressionWrapper, F, FileField, Model, TextField
from django.utils import timezone

from chatapp.catalog import encryption
from chatapp.operations import archive

SLICE = 200


def write(output: IO[bytes]) -> tuple[archive.Manifest, list[str]]:
    """And the files that rows name, but which were not there."""
    with ZipFile(output, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as zipped, _snapshot():
        loader, keys = MigrationLoader(connection), encryption.keys()
        # A backup is what one takes before an upgrade, so the tables may well be older than the models.
        migrations = sorted(loader.applied_migrations)
        apps = loader.project_state([name for name in migrations if name in loader.graph.nodes]).apps
        # Files come first, since one whose conversation is deleted meanwhile does not stay for the snapshot.
        copied = {name: _copy(zipped, name) for name in stored_files(apps)}
        for path in (path for folder in archive.FOLDERS for path in Path(settings.DATA_DIR, folder).rglob("*")):
            with suppress(FileNotFoundError):
                if path.is_file():
                    zipped.write(path, archive.DATA + path.relative_to(settings.DATA_DIR).as_posix())
        tables = {name: _write_table(zipped, name, model) for name, model in archive.tables(apps).items()}
        if settings.SECRET_KEY_FILE:  # One that is kept in the environment is kept apart on purpose.
            zipped.writestr(archive.KEYS, "\n".join(keys))
        needed = list(map(archive.fingerprint, keys[:1] if settings.SECRET_KEY_FILE else keys))
        manifest = archive.Manifest(archive.FORMAT, timezone.now(), migrations, tables, sum(copied.values()), needed)
        zipped.writestr(archive.MANIFEST, msgspec.json.encode(manifest))
    return manifest, [name for name, is_copied in copied.items() if not is_copied]


def stored_files(apps: Apps) -> Iterator[str]:
    for model in archive.tables(apps).values():
        for name in (field.name for field in model._meta.fields if isinstance(field, FileField)):
            yield from model._base_manager.exclude(**{name: ""}).values_list(name, flat=True).distinct().order_by()


@contextmanager
def _snapshot() -> Iterator[None]:
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED")  # Django's transactions take the write lock here.
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _copy(zipped: ZipFile, name: str) -> bool:
    """Images are compressed already."""
    try:
        source = default_storage.open(name)
    except FileNotFoundError:
        return False
    with source, zipped.open(ZipInfo(archive.FILES + name), "w") as copy:
        shutil.copyfileobj(source, copy)
    return True


def _write_table(zipped: ZipFile, name: str, model: type[Model]) -> archive.Table:
    fields, count, encoder = model._meta.local_concrete_fields, 0, msgspec.json.Encoder()
    # A message stays the very text that is stored.
    columns: list[Any] = [
        ExpressionWrapper(F(field.name), TextField()) if field.get_internal_type() == "TextField" else field.attname
        for field in fields
    ]
    rows = model._base_manager.order_by().values_list(*columns).iterator(SLICE)
    with zipped.open(f"{archive.TABLES}{name}.jsonl", "w", force_zip64=True) as file:
        for some in batched(rows, SLICE, strict=False):
            file.write(encoder.encode_lines(some))
            count += len(some)
    return archive.Table([str(field.column) for field in fields], count)
