from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError
from django.db import connection

from chatapp.operations import backup
from chatapp.outfile import replacing


class Command(BaseCommand):
    help = "Write the whole site to a zip. The server can go on running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **options: Any) -> None:
        if not connection.introspection.table_names():  # An empty backup would replace a good one, and look fine.
            raise CommandError(f"There is no site in {settings.DATA_DIR}. Check PARLEY_DATA_DIR and DATABASE_URL.")
        with replacing(file) as output:
            manifest, missing = backup.write(output)
        for name in missing:
            self.stderr.write(f"{name} is not in the backup: it was deleted meanwhile, or has been lost.")
        key = "holds the secret key, so keep it safe" if settings.SECRET_KEY_FILE else "needs PARLEY_SECRET_KEY too"
        self.stdout.write(f"Wrote {sum(table.rows for table in manifest.tables.values()):,} rows to {file}. It {key}.")
