from typing import Any

from django.core.management.base import BaseCommand, CommandError

from chatapp.operations.doctor import machine, proxy, services
from chatapp.operations.doctor.findings import Findings


class Command(BaseCommand):
    help = "Check the database, Redis, storage, backends, agents, mail and proxy, and say what to fix."
    requires_system_checks: list[str] = []

    def handle(self, **options: Any) -> None:
        self._failures = 0
        self._show("Database", machine.database())
        has_database = not self._failures
        self._show("Redis", machine.redis())
        self._show("Storage", machine.storage())
        if has_database:
            self._show("Storage", machine.contents())
            self._show("Backends", services.backends())
            self._show("Agents", services.agents())
            self._show("Services", services.others())
        self._show("Mail", machine.mail_server())
        self._show("Proxy", proxy.public_url())
        if self._failures:
            raise CommandError(f"{self._failures} check(s) failed.")

    def _show(self, subject: str, findings: Findings) -> None:
        styles = {"ok": self.style.SUCCESS, "note": self.style.WARNING, "FAIL": self.style.ERROR}
        for level, text, fix in findings:
            self._failures += level == "FAIL"
            self.stdout.write(f"{styles[level](f'{level:4}')}  {subject:8}  {text}")
            if fix:
                self.stdout.write(f"{'':16}{fix}")
