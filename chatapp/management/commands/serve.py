import gc
import sys
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError
from django.db import connection
from django.urls import reverse

from agents import telemetry
from chatapp import database, postgres
from chatapp.accounts.models import SetupLink


class Command(BaseCommand):
    help = "Migrate the database and serve Parley."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="The address to listen on. Default: %(default)s.")
        parser.add_argument("--port", default=8000, type=int, help="Default: %(default)s.")
        parser.add_argument(
            "--drain",
            default=120,
            type=float,
            metavar="SECONDS",
            help="How long live replies may go on after SIGTERM. Default: %(default)s.",
        )

    def handle(self, *, host: str, port: int, drain: float, **options: Any) -> None:
        from chatapp.server.daphne import Server

        try:
            telemetry.from_environment()
        except ValueError as error:
            raise CommandError(error) from None
        database.migrate()
        token = SetupLink.objects.issue()
        setup_path = token and reverse("setup", args=[token])
        connection.close()
        postgres.limit_idle_transactions()  # Only now, since a migration may think for longer.

        name = "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        if host not in settings.ALLOWED_HOSTS and not settings.PUBLIC_URL:
            # Others will come by whatever names this machine has. No link that Parley makes uses the Host header.
            settings.ALLOWED_HOSTS.append("*")

        def announce(port: int) -> None:
            url = settings.PUBLIC_URL or f"http://{name}:{port}"
            self.stdout.write(f"Parley is at {url}/ and keeps its data in {settings.DATA_DIR}")
            if setup_path:
                self.stdout.write(
                    f"\nOpen this link to create the first admin. It works once.\n\n  {url}{setup_path}\n\n"
                )
            self.stdout.flush()

        sys.setswitchinterval(0.001)  # After each statement, the writer waits this long for a busy event loop.
        gc.freeze()  # What is loaded by now stays, and would only lengthen every full collection.
        server = Server(host, port, drain, announce)
        server.run()
        if server.failure:
            raise CommandError(f"{server.failure} Choose another address with --host or --port.")
