from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from chatapp.accounts.person_command import PersonCommand
from chatapp.outfile import replacing
from chatapp.transfer import archive


class Command(PersonCommand):
    help = "Write a person's conversations, attachments and settings to a zip that import_chats reads."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("file", type=Path)

    def handle(self, *, username: str, file: Path, **options: Any) -> None:
        user = self.user_named(username)
        with replacing(file) as output:
            output.writelines(archive.pieces(user))
        self.stdout.write(f"Wrote {file}.")
