from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError
from django.db import DatabaseError

from chatapp.operations import backup, site
from chatapp.outfile import replacing


class Command(BaseCommand):
    help = "Write the whole site to a zip. The server can go on running."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **options: Any) -> None:
        try:
            site.require()  # An empty backup would replace a good one, and look fine.
            with replacing(file) as output:
                manifest, missing = backup.write(output)
        except DatabaseError as error:
            raise CommandError(f"Nothing was written, since {site.name()} cannot be read: {error}") from None
        for name in missing:
            self.stderr.write(f"{name} is not in the backup: it was deleted meanwhile, or has been lost.")
        key = "holds the secret key, so keep it safe" if settings.SECRET_KEY_FILE else f"needs {manifest.variables} too"
        self.stdout.write(f"Wrote {manifest.rows:,} rows of {site.name()} to {file}. It {key}.")
