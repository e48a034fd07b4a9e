import tomllib
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.contrib.auth.models import Group
from django.core.management.base import BaseCommand, CommandError

from chatapp import database
from chatapp.audit import trail
from chatapp.catalog import document
from chatapp.catalog.configured import SettingError
from chatapp.catalog.models import SiteSettings

NOUNS = {
    "backends": "backend",
    "mcp_servers": "MCP server",
    "sign_in": "sign-in provider",
    "collections": "collection",
    "agents": "agent",
    "teams": "team",
    "prices": "price list",
    "quotas": "quota",
}


class Command(BaseCommand):
    help = "Create or update what a TOML file describes. Either all of it applies, or none."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **options: Any) -> None:
        try:
            table = tomllib.loads(file.read_text(encoding="utf-8-sig"))
            database.migrate()
            groups = list(Group.objects.values_list("pk", flat=True))
            with trail.recording(trail.CONSOLE, document.audited):
                document.apply(table, file.parent)
        except OSError as error:
            raise CommandError(f"{file}: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise CommandError(f"{file} is not UTF-8, as TOML has to be. Save it as UTF-8.") from None
        except (tomllib.TOMLDecodeError, SettingError) as error:
            raise CommandError(f"{file}: {error}") from None
        for group in Group.objects.exclude(pk__in=groups):
            self.stdout.write(f"Created the group {group}, which has no members yet.")
        if warning := SiteSettings.current().warning():
            self.stdout.write(warning)
        counts = [f"{len(table[key])} {noun}(s)" for key, noun in NOUNS.items() if table.get(key)]
        self.stdout.write(f"Applied {', '.join(counts) or 'the file'}.")
