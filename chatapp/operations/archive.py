"""A backup is a zip: a manifest, a file of JSON lines for each table, and the stored files. It fits either database."""

from datetime import datetime

import msgspec
from django.apps.registry import Apps
from django.db.models import Model
from django.utils.crypto import salted_hmac

FORMAT = 1

MANIFEST = "manifest.json"
KEYS = "secret-key"
TABLES, FILES, DATA = "tables/", "files/", "data/"

FOLDERS = ("locale", "copilot/session-state")
"""What else of the data folder it holds. The built-in models can be downloaded again."""


class BackupError(Exception):
    """Its message says what to do."""


class Table(msgspec.Struct):
    columns: list[str]
    rows: int


class Manifest(msgspec.Struct):
    format: int
    taken_at: datetime
    migrations: list[tuple[str, str]]
    """The tables are as these left them. A later Parley reads them so, and then migrates."""
    tables: dict[str, Table]
    files: int
    keys: list[str]
    """The `fingerprint` of each key that its secrets need."""

    @property
    def rows(self) -> int:
        return sum(table.rows for table in self.tables.values())

    @property
    def variables(self) -> str:
        """Those that held the keys, if the environment did."""
        return " and ".join(["PARLEY_SECRET_KEY", "PARLEY_OLD_SECRET_KEY"][: len(self.keys)])


def fingerprint(key: str) -> str:
    return salted_hmac("parley.backup", "", key, algorithm="sha256").hexdigest()[:16]


def tables(apps: Apps) -> dict[str, type[Model]]:
    models = apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in models if model._meta.managed and not model._meta.proxy}
