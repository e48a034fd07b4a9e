import sys
from io import TextIOWrapper
from typing import Any

import tomli_w
from django.core.management.base import BaseCommand

from chatapp import database
from chatapp.catalog.document import dump


class Command(BaseCommand):
    help = "Print what `apply` takes, as TOML and without secrets."
    requires_system_checks: list[str] = []

    def handle(self, **options: Any) -> None:
        database.migrate()
        if isinstance(sys.stdout, TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")  # TOML is UTF-8, whatever the locale.
        self.stdout.write(tomli_w.dumps(dump(), multiline_strings=True))
