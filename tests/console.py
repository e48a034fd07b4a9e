"""One process that runs management commands in turn, since starting Django takes far longer than most of them do."""

import json
import subprocess
import threading
import weakref

LOOP = """
import contextlib, io, json, sys, traceback
from django.core.management import call_command
from django.db import connection

for line in sys.stdin:
    printed, failure = io.StringIO(), ""
    try:
        with contextlib.redirect_stdout(printed):
            call_command(*json.loads(line))
    except Exception:
        failure = traceback.format_exc()
    connection.close()  # Tests look at the database's files, restart its server and copy it.
    if connection.vendor == "postgresql":
        connection.close_pool()
    print(json.dumps([printed.getvalue(), failure]), flush=True)
"""


class Console:
    def __init__(self, command, env, folder):
        self.env, self._turn = dict(env), threading.Lock()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self._process = subprocess.Popen([*command, "shell", "-v0", "-c", LOOP], env=env, cwd=folder, **pipes)
        weakref.finalize(self, _end, self._process)

    def run(self, *arguments):
        """What the command prints."""
        with self._turn:
            print(json.dumps(arguments), file=self._process.stdin, flush=True)
            answer = self._process.stdout.readline()
        assert answer, "The console has ended. The reason is on standard error."
        printed, failure = json.loads(answer)
        assert not failure, failure
        return printed


def _end(process):
    process.kill()
    process.communicate()
