from argparse import ArgumentParser

from django.contrib.auth.models import User
from django.core.management.base import BaseCommand, CommandError

from chatapp import database


class PersonCommand(BaseCommand):
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")

    def user_named(self, username: str) -> User:
        database.migrate()
        if not (user := User.objects.filter(username=username).first()):
            raise CommandError(f"There is no user named {username!r}.")
        return user
