from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from chatapp.transfer import archive
from chatapp.transfer.management.person_command import PersonCommand


class Command(PersonCommand):
    help = "Write a person's conversations, attachments and settings to a zip that import_chats reads."

    def handle(self, *, username: str, file: Path, **options: Any) -> None:
        user = self.user_named(username)
        unfinished = file.parent / f"{file.name}.part"  # A failure must not cost the export that was there before.
        try:
            with unfinished.open("wb") as output:
                output.writelines(archive.pieces(user))
            unfinished.replace(file)
        except OSError as error:
            raise CommandError(f"{file}: {error.strerror}.") from None
        finally:
            unfinished.unlink(missing_ok=True)
        self.stdout.write(f"Wrote {file}.")
