from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import DatabaseError

from chatapp.operations import restore, site
from chatapp.operations.archive import BackupError


class Command(BaseCommand):
    help = "Read a backup into an empty site, on either database. Start the server afterwards."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **options: Any) -> None:
        try:
            with file.open("rb") as source:
                manifest = restore.read(source)
        except OSError as error:
            raise CommandError(f"{error.filename or file}: {error.strerror}.") from None
        except (BackupError, DatabaseError) as error:
            raise CommandError(f"{file}: {error}") from None
        self.stdout.write(
            f"Restored {manifest.rows:,} rows of {manifest.taken_at:%Y-%m-%d %H:%M} UTC to {site.name()}."
        )
