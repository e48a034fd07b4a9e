from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from chatapp.accounts.forms import ApiKeyForm
from chatapp.accounts.models import ApiKey
from chatapp.accounts.person_command import PersonCommand
from chatapp.audit.trail import CONSOLE


class Command(PersonCommand):
    help = "Print a new API key for a user. It cannot be shown again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--name", default="Command line", help="What its owner sees it as. Default: %(default)s.")

    def handle(self, *, username: str, name: str, **options: Any) -> None:
        if not (user := self.user_named(username)).is_active:
            raise CommandError(f"{username} is not active, so a key would not work.")
        if not (form := ApiKeyForm({"name": name}, instance=ApiKey(owner=user))).is_valid():
            problems = [f"--name: {error}" for error in form["name"].errors] + list(form.non_field_errors())
            raise CommandError(problems[0])
        self.stdout.write(ApiKey.objects.issue(user, form.cleaned_data["name"], by=CONSOLE))
