import sys
from io import TextIOWrapper
from typing import Any

import tomli_w
from django.core.management.base import BaseCommand

from chatapp import database
from chatapp.catalog import document


class Command(BaseCommand):
    help = "Print the backends, MCP servers and agents as TOML, without their secrets."

    def handle(self, **options: Any) -> None:
        database.migrate()
        if isinstance(sys.stdout, TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")  # TOML is UTF-8, whatever the locale.
        self.stdout.write(tomli_w.dumps(document.dump(), multiline_strings=True))
