"""What the server itself stands on."""

import asyncio
import os
import shutil
import stat
from importlib.util import find_spec
from itertools import islice

from channels.layers import get_channel_layer
from django.apps import apps
from django.conf import settings
from django.core import mail
from django.core.files.base import ContentFile
from django.core.files.storage import InvalidStorageError, default_storage
from django.db import Error, connection
from django.db.migrations.executor import MigrationExecutor

from chatapp.operations import rotation
from chatapp.operations.backup import stored_files
from chatapp.operations.doctor.findings import Finding, Findings

MIN_FREE_BYTES = 1024**3
MAX_FILES = 20_000


def database() -> Findings:
    try:
        _reach_database()
        executor = MigrationExecutor(connection)
        if connection.vendor == "sqlite":
            with connection.cursor() as cursor:
                (verdict,) = cursor.execute("PRAGMA quick_check(1)").fetchone()
            if verdict != "ok":
                raise Error(verdict)
    except Exception as error:
        is_file = connection.vendor == "sqlite"
        fix = (
            "If it is damaged, restore a backup." if is_file else "Check DATABASE_URL, and that the server is running."
        )
        yield Finding("FAIL", f"{connection.display_name} cannot be used: {' '.join(str(error).split())}", fix)
        return
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        yield Finding("FAIL", "Its tables are not up to date.", "Run migrate, or start serve.")
    else:
        yield Finding("ok", f"{connection.display_name} answers, and its tables are up to date.")


def _reach_database() -> None:
    """The pool would wait for half a minute, and then not say why."""
    if connection.vendor == "postgresql":
        import psycopg

        psycopg.connect(**{"connect_timeout": 10, **connection.get_connection_params()}).close()


def redis() -> Findings:
    if not settings.REDIS_URL:
        yield Finding("ok", "REDIS_URL is not set. One process needs no Redis.")
    elif not find_spec("channels_redis"):
        yield Finding(
            "FAIL", "REDIS_URL is set, but its library is missing.", "In Parley's checkout, run pip install '.[redis]'"
        )
    else:
        try:
            asyncio.run(asyncio.wait_for(get_channel_layer().echo(), 10))
            yield Finding("ok", "A message that was published came back.")
        except Exception as error:
            fix = "Check REDIS_URL, that Redis is running, and that its user may publish and subscribe."
            yield Finding("FAIL", f"Redis cannot be used: {error or 'nothing came back'}", fix)


def storage() -> Findings:
    folder = settings.DATA_DIR
    if settings.BUCKET and not find_spec("storages"):
        fix = "In Parley's checkout, run pip install '.[s3]'"
        yield Finding("FAIL", "STORAGE_URL is set, but its library is missing.", fix)
        return
    if settings.BUCKET and not settings.REDIS_URL:
        yield Finding(
            "note", "Without Redis, nodes hear of each other's replies only every few seconds.", "Set REDIS_URL."
        )
    place = f"the bucket {settings.BUCKET['bucket_name']}" if settings.BUCKET else folder
    try:
        default_storage.delete(default_storage.save("doctor", ContentFile(b"Can it be written?")))
        yield Finding("ok", f"Files can be stored in {place}.")
    except OSError as error:
        fix = "Check STORAGE_URL." if settings.BUCKET else f"Give this user the folder {folder}, with room in it."
        yield Finding("FAIL", f"No file can be stored in {place}: {error.strerror}", fix)
    if (free := shutil.disk_usage(folder).free) < MIN_FREE_BYTES:
        yield Finding(
            "FAIL", f"Only {free // 1024**2} MB are free.", "Free some space, or keep conversations less long."
        )
    if os.name == "posix" and stat.S_IMODE(folder.stat().st_mode) & 0o077:
        yield Finding("note", "Other users of this machine can look into it.", f"Run chmod 700 {folder}")


def contents() -> Findings:
    if count := rotation.census()["unreadable"]:
        fix = "Put back the key that they had. Otherwise enter them again, and use two_step_off for those locked out."
        yield Finding("FAIL", f"{count} secret(s) are encrypted under another key.", fix)
    names = list(islice(stored_files(apps), MAX_FILES))
    try:
        missing = [name for name in names if not default_storage.exists(name)]
    except OSError, InvalidStorageError:
        yield Finding("FAIL", "The stored files cannot be looked for.", "Check STORAGE_URL, and that its key may list.")
        return
    if missing:
        fix = "Check that PARLEY_DATA_DIR or STORAGE_URL belongs to this database, or restore a backup."
        yield Finding("FAIL", f"{len(missing)} of {len(names)} stored files are missing, such as {missing[0]}.", fix)


def mail_server() -> Findings:
    if not settings.MAILERS:
        yield Finding("note", "No e-mail is sent, so only admins can reset passwords.", "Set EMAIL_URL to change that.")
        return
    try:
        with mail.mailers.default:
            yield Finding("ok", "The mail server answers.")
    except OSError as error:
        yield Finding("FAIL", f"The mail server cannot be used: {error}", "Check EMAIL_URL.")
