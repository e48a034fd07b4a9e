from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError

from chatapp import database
from chatapp.operations import rotation, site


class Command(BaseCommand):
    help = "Encrypt every stored secret under a new secret key."
    requires_system_checks: list[str] = []

    def handle(self, **options: Any) -> None:
        if not (settings.SECRET_KEY_FILE or settings.OLD_SECRET_KEY):
            raise CommandError(
                "The key comes from PARLEY_SECRET_KEY. Move it to PARLEY_OLD_SECRET_KEY, put a new one in its place,"
                " restart the server, and run this again."
            )
        site.require()
        database.migrate()
        rotation.rotate()
        counts = rotation.census()
        then = (
            "Restart the server" if settings.SECRET_KEY_FILE else "Unset PARLEY_OLD_SECRET_KEY and restart the server"
        )
        self.stdout.write(f"Encrypted {counts['readable']} secret(s) in {site.name()} under the new key.")
        self.stdout.write(f"{then}, which signs everyone out.")
        if counts["unreadable"]:
            raise CommandError(f"{counts['unreadable']} could not be read with the old key, and were left as they are.")
