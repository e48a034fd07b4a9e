"""Every page, socket command, API call and command, on a site with one row of each kind and on a large one.

Linux only: `python -m tests.benchmarks.site [WORD]`. With a word, it times only the lines that hold it.
"""

import json
import resource
import sys
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from tests.benchmarks import corpus
from tests.benchmarks.api import cpu_seconds
from tests.model_service import ModelService
from tests.pages import API, COMPLETION, DOWNLOADS, pages, request_for
from tests.server.socket_client import Client
from tests.site import Person, Site, eventually

ROUNDS = 5
POPULATE = """
import json
from tests.population import populate
print(json.dumps(populate({url!r}, {at_most}), default=str))
"""
# In an order in which each finds what it needs. The last ends every session.
COMMANDS = (
    "help",
    "check",
    "migrate",
    "doctor",
    "dump",
    "apply catalog.toml",
    "apikey admin",
    "two_step_off owner",
    "export_chats owner chats.zip",
    "import_chats user0 history.zip",
    "add_documents notes notes",
    "backup site.zip",
    "rotate_key",
)


class Subject:
    """A running site, and the steps to time on it."""

    def __init__(self, stack, model, at_most):
        self.site = site = Site(Path(stack.enter_context(TemporaryDirectory())))
        stack.callback(site.kill)
        site.apply('collections.notes = { search = "keyword" }')
        self.things = json.loads(site.shell(POPULATE.format(url=model.url, at_most=at_most)))
        site.start()
        self.visitors = {
            name: Person(site, 0, name, self.things.get(f"{name}_session", "none"))
            for name in ("stranger", "owner", "admin")
        }
        self.client = Client(self.visitors["owner"], self.things["conversation"])
        stack.enter_context(self.client.socket)
        eventually(self.is_idle, timeout=120)  # After its start, it goes on loading libraries.

    def is_idle(self):
        return self.serving(lambda _subject: time.sleep(1))[1] < 20

    def page(self, visitor, line):
        method, path, form = request_for(line, self.things)
        status = self.visitors[visitor].request(method, path, data=form).status_code
        assert status < 500, (line, self.site.log)

    def call(self, line):
        method, path, _form = request_for(line, self.things)
        headers = {"Authorization": f"Bearer {self.things['key']}"}
        self.site.request(method, path, headers=headers, json=COMPLETION).raise_for_status()

    def ask(self, command, seq):
        self.client.command(command, seq=seq, turn=self.things["question"])
        self.client.until("current", "snapshot")

    def restart(self):
        self.site.kill()
        self.site.start().request("GET", "/readyz").raise_for_status()

    def prepare_commands(self):
        folder = self.site.folder
        (folder / "catalog.toml").write_text(self.site.manage("dump").stdout)
        corpus.write(folder / "history.zip", [10])
        (folder / "notes").mkdir()
        (folder / "notes" / "note.txt").write_text(corpus.reply())

    def run(self, line):
        self.site.manage(*line.split(), check=line != "doctor")  # It finds that the mock is no MCP server.

    def restore(self):
        with TemporaryDirectory() as folder:
            Site(Path(folder)).manage("restore", self.site.folder / "site.zip")

    def serving(self, step):
        """The milliseconds that it took, and those of the server's CPU."""
        return _timed(partial(step, self), partial(cpu_seconds, self.site.pid))

    def running(self, step):
        return _timed(partial(step, self), lambda: sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]))


def _timed(step, cpu):
    began, used = time.perf_counter(), cpu()
    step()
    return (time.perf_counter() - began) * 1000, (cpu() - used) * 1000


def requests():
    for visitor, line, _queries in pages():
        yield line, partial(Subject.page, visitor=visitor, line=line)
    for line in API:
        yield line, partial(Subject.call, line=line)
    yield "socket: follow, up to date", partial(Subject.ask, command="follow", seq=1)
    yield "socket: follow, from the start", partial(Subject.ask, command="follow", seq=0)
    yield "socket: switch", partial(Subject.ask, command="switch", seq=0)


def long_jobs():
    for line, visitor in DOWNLOADS.items():
        yield line, Subject.serving, partial(Subject.page, visitor=visitor, line=line)
    for line in COMMANDS:
        yield f"manage.py {line}", Subject.running, partial(Subject.run, line=line)
    yield "manage.py restore site.zip", Subject.running, Subject.restore


def medians(subjects, step):
    """Of alternating rounds, after one that loads what the step needs."""
    _first, *rounds = ([subject.serving(step) for subject in subjects] for _ in range(ROUNDS + 1))
    return [tuple(map(median, zip(*times, strict=True))) for times in zip(*rounds, strict=True)]


def print_table(title, rows):
    print(f"\n| {title} | Empty, ms | Large, ms | CPU: empty, ms | CPU: large, ms |\n|---|--:|--:|--:|--:|")
    for name, (empty, large) in sorted(rows.items(), key=lambda row: -row[1][1][1]):
        print(f"| `{name}` | {empty[0]:,.0f} | {large[0]:,.0f} | {empty[1]:,.0f} | {large[1]:,.0f} |", flush=True)


def main(word=""):
    with ExitStack() as stack:
        stack.callback((model := ModelService()).close)
        subjects = [Subject(stack, model, at_most) for at_most in (1, 10**9)]
        print_table("Request", {name: medians(subjects, step) for name, step in requests() if word in name})
        for subject in subjects:
            subject.prepare_commands()
        jobs = {name: [timed(one, step) for one in subjects] for name, timed, step in long_jobs() if word in name}
        if word in (name := "manage.py serve"):
            jobs[name] = [(one.running(Subject.restart)[0], cpu_seconds(one.site.pid) * 1000) for one in subjects]
        print_table("Download or command", jobs)


if __name__ == "__main__":
    main(*sys.argv[1:])
