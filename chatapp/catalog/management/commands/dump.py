from typing import Any

import tomli_w
from django.core.management.base import BaseCommand

from chatapp import database
from chatapp.catalog import document


class Command(BaseCommand):
    help = "Print the backends and agents as TOML, without their secrets."

    def handle(self, **options: Any) -> None:
        database.migrate()
        self.stdout.write(tomli_w.dumps(document.dump(), multiline_strings=True))
