"""Runs a command with DATABASE_URL pointing at a PostgreSQL server that lasts only as long as the command."""

import os
import signal
import subprocess
import sys

from tests.cluster.servers import Postgres


def main(*command):
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the server is removed then too.
    server = Postgres("--fsync=off")
    try:
        return subprocess.call(command, env=os.environ | {"DATABASE_URL": server.start().url})
    finally:
        server.remove()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
