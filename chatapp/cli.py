"""The `parley` command, which is also `manage.py`."""

import gc
import os
import sys
from io import TextIOWrapper

from django.core.management import execute_from_command_line


def main() -> None:
    os.umask(0o077)  # The database and the uploads are for no other user of this machine.
    gc.set_threshold(10_000)  # At the default, the collector keeps scanning what an import or a turn is still using.
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Commands print names and titles, in any script.
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "chatapp.settings")
    execute_from_command_line()
