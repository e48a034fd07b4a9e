from typing import Any

from allauth.mfa.models import Authenticator

from chatapp.accounts import standing
from chatapp.accounts.person_command import PersonCommand
from chatapp.audit import trail


class Command(PersonCommand):
    help = "Turn off two-step sign-in for a user who has lost their authenticator and recovery codes."

    def handle(self, *, username: str, **options: Any) -> None:
        user = self.user_named(username)
        with standing.recording(trail.CONSOLE, user):
            Authenticator.objects.filter(user=user).delete()
        self.stdout.write(f"Two-step sign-in is off for {username}.")
