from functools import partial
from typing import Any

from allauth.mfa.models import Authenticator
from django.contrib.auth.models import User

from chatapp.accounts import standing
from chatapp.accounts.person_command import PersonCommand
from chatapp.audit import trail


class Command(PersonCommand):
    help = "Turn off two-step sign-in for a user who has lost their authenticator and recovery codes."

    def handle(self, *, username: str, **options: Any) -> None:
        user = self.user_named(username)
        with trail.recording(trail.CONSOLE, partial(standing.of_users, User.objects.filter(pk=user.pk))):
            Authenticator.objects.filter(user=user).delete()
        self.stdout.write(f"Two-step sign-in is off for {username}.")
