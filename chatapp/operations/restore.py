"""Reading a backup into an empty site."""

import shutil
import zlib
from itertools import islice
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

import msgspec
from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DataError, connection, connections, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Model
from django.utils._os import safe_join

from chatapp import secret_key
from chatapp.catalog import encryption
from chatapp.operations import archive, site
from chatapp.operations.archive import BackupError, Manifest

SLICE = 200

_SPELT_OUT = ("BinaryField", "DateField", "DateTimeField", "DecimalField", "JSONField", "UUIDField")
"""The fields whose values JSON does not hold as a database takes them."""


def read(source: IO[bytes]) -> Manifest:
    """The rows go in all or not at all, so it can be tried again."""
    try:
        with ZipFile(source) as zipped:
            manifest = _manifest(zipped)
            keys = _keys(zipped, manifest)
            if sum(name.startswith(archive.FILES) and name[-1] != "/" for name in zipped.namelist()) < manifest.files:
                raise BadZipFile
            models = _prepare(manifest)
            with transaction.atomic():
                flush = connection.ops.sql_flush(no_style(), list(models), reset_sequences=True)
                connection.ops.execute_sql_flush(flush)  # A migration may have added rows of its own.
                for name, table in manifest.tables.items():
                    with zipped.open(f"{archive.TABLES}{name}.jsonl") as lines:
                        _load(models[name], table, lines)
                with connection.cursor() as cursor:
                    for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
                        cursor.execute(statement)
                _unpack_files(zipped)
                if keys and settings.SECRET_KEY_FILE:  # Another database may still need the folder's own key.
                    secret_key.write(settings.SECRET_KEY_FILE, keys + encryption.keys())
    except BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, msgspec.DecodeError:
        raise BackupError(
            "This is not a backup of Parley's as it was written, or it is cut short or damaged."
        ) from None
    call_command("migrate", verbosity=0)
    return manifest


def _manifest(zipped: ZipFile) -> Manifest:
    stored = msgspec.json.decode(zipped.read(archive.MANIFEST), type=dict[str, Any])
    known = MigrationExecutor(connection).loader.disk_migrations
    if stored["format"] != archive.FORMAT or not all(tuple(name) in known for name in stored["migrations"]):
        raise BackupError("This backup is from a later Parley, or one with other apps. Upgrade first.")
    return msgspec.convert(stored, Manifest)


def _keys(zipped: ZipFile, manifest: Manifest) -> list[str]:
    keys = zipped.read(archive.KEYS).decode().splitlines() if archive.KEYS in zipped.namelist() else []
    if (keys and settings.SECRET_KEY_FILE) or set(manifest.keys) <= set(map(archive.fingerprint, encryption.keys())):
        return keys
    advice = "Unset PARLEY_SECRET_KEY" if keys else f"Set {manifest.variables} as it was on its site"
    raise BackupError(f"Its secrets are encrypted under another key. {advice}, and try again.")


def _prepare(manifest: Manifest) -> dict[str, type[Model]]:
    """Make the tables as they were when the backup was taken."""
    executor = MigrationExecutor(connection)
    advice = "Point PARLEY_DATA_DIR at a new folder, or DATABASE_URL at an empty database."
    if site.is_in_use():
        raise BackupError(f"This site is in use, and restore overwrites nothing. {advice}")
    if executor.loader.applied_migrations.keys() - set(manifest.migrations):
        raise BackupError(f"This database is newer than the backup. {advice}")
    graph, wanted = executor.loader.graph, set(manifest.migrations) - executor.loader.applied_migrations.keys()
    in_order = executor.migration_plan(graph.leaf_nodes(), clean_start=True)
    plan = [step for step in in_order if (step[0].app_label, step[0].name) in wanted]
    return archive.tables(executor.migrate(manifest.migrations, plan).apps)


def _load(model: type[Model], table: archive.Table, lines: IO[bytes]) -> None:
    """By plain SQL: saving a model would send signals, and set the times at which rows were changed."""
    database, by_column = connections["default"], {field.column: field for field in model._meta.local_concrete_fields}
    fields = [by_column[column] for column in table.columns]
    spelt_out = [
        (at, f) for at, f in enumerate(fields) if getattr(f, "target_field", f).get_internal_type() in _SPELT_OUT
    ]
    quote, decoder, count = database.ops.quote_name, msgspec.json.Decoder(), 0
    into = f"INSERT INTO {quote(model._meta.db_table)} ({', '.join(map(quote, table.columns))}) VALUES "
    with database.cursor() as cursor:
        while rows := decoder.decode_lines(b"".join(islice(lines, SLICE))):
            for row in rows:
                for at, field in spelt_out:
                    row[at] = field.get_db_prep_save(field.to_python(row[at]), database)
            values = ", ".join([f"({', '.join(['%s'] * len(fields))})"] * len(rows))
            try:
                cursor.execute(into + values, [value for row in rows for value in row])
            except DataError as error:
                where = f"{model._meta.db_table}, among rows {count + 1} to {count + len(rows)}"
                raise BackupError(f"This database does not take a value in {where}: {error}") from None
            count += len(rows)
    if count != table.rows:
        raise BadZipFile


def _unpack_files(zipped: ZipFile) -> None:
    """Those of a site that is only moving to another database are there already."""
    for member in (member for member in zipped.infolist() if not member.is_dir()):
        with zipped.open(member) as file:
            if member.filename.startswith(archive.FILES):
                name = member.filename.removeprefix(archive.FILES)
                if default_storage.exists(name) and default_storage.size(name) != member.file_size:
                    default_storage.delete(name)  # An earlier try was cut short.
                if not default_storage.exists(name):
                    default_storage.save(name, ContentFile(file.read()))
            elif member.filename.startswith(tuple(f"{archive.DATA}{folder}/" for folder in archive.FOLDERS)):
                path = Path(safe_join(settings.DATA_DIR, member.filename.removeprefix(archive.DATA)))
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("wb") as copy:
                    shutil.copyfileobj(file, copy)
