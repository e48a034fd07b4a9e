"""A command that is run with the wrong environment finds another database, or makes an empty one."""

from django.core.management.base import CommandError
from django.db import connection

_TABLES = ("auth_user", "catalog_backend", "catalog_mcpserver", "catalog_collection", "catalog_signin")


def is_in_use() -> bool:
    with connection.cursor() as cursor:
        for table in set(_TABLES) & set(connection.introspection.table_names()):
            cursor.execute(f"SELECT 1 FROM {table} LIMIT 1")
            if cursor.fetchone():
                return True
    return False


def name() -> str:
    return f"the {connection.display_name} database {connection.settings_dict['NAME']}"


def require() -> None:
    if not is_in_use():
        raise CommandError(f"There is no site in {name()}. Check PARLEY_DATA_DIR and DATABASE_URL.")
