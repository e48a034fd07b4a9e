from argparse import ArgumentParser
from pathlib import Path

from django.contrib.auth.models import User
from django.core.management.base import BaseCommand, CommandError

from chatapp import database


class PersonCommand(BaseCommand):
    """A command that takes a username and a file."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("file", type=Path)

    def user_named(self, username: str) -> User:
        database.migrate()
        if not (user := User.objects.filter(username=username).first()):
            raise CommandError(f"There is no user named {username!r}.")
        return user
