"""Runs the background tasks that are ready, for `serve`, and ends when there are none or the server is gone."""

import os
import sys
from threading import Thread

from chatapp.cli import main


def _end_with_server() -> None:
    os.read(sys.stdin.fileno(), 1)  # The server holds the other end, and never writes.
    os._exit(1)


if __name__ == "__main__":
    Thread(target=_end_with_server, daemon=True).start()
    sys.argv[1:] = ["db_worker", "--batch", "--no-startup-delay", "--no-reload", "--skip-checks", "--verbosity=0"]
    main()
