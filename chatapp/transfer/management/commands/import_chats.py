from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from chatapp.accounts.person_command import PersonCommand
from chatapp.transfer.importing import CancelledError, Importing
from chatapp.transfer.limits import printable
from chatapp.transfer.models import State


class Command(PersonCommand):
    help = "Import an export of ChatGPT, Claude, Open WebUI, LibreChat or Parley: a zip, a JSON file or a folder."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("file", type=Path)

    def handle(self, *, username: str, file: Path, **options: Any) -> None:
        job = self.user_named(username).imports.create(name=printable(file.name)[:255], state=State.RUNNING)

        def show_progress() -> None:
            if self.stderr.isatty():
                self.stdout.write(f"{job.percent}%", ending="\r")

        try:
            Importing(job, show_progress).run(file)
        except CancelledError:
            raise CommandError("The import was stopped from the page.") from None
        except BaseException:
            job.delete()
            raise
        if not job.failure or job.added or job.extended or job.known:
            self.stdout.write("\n".join(job.report()))
        if job.failure:
            raise CommandError(job.failure)
