"""A real `serve` process with a data folder of its own, and the people who use it."""

import json
import os
import re
import socket
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit
from uuid import uuid4

import httpx2
from django.contrib.auth.hashers import PBKDF2PasswordHasher

from tests.console import Console

PROJECT = Path(__file__).resolve().parents[1]
PASSWORD = "correct horse battery"

CATALOG = """
[backends.lab]
connector = "openai-chat"
base_url = "{url}"
api_key = "lab-secret-key"

[agents.helper]
name = "Helper"
backend = "lab"
model = "large"
vision = true
middleware = [{{ use = "retry", first_wait = 0.01 }}]

[agents.plain]
name = "Plain"
backend = "lab"
model = "small"
context_tokens = 1000

[agents.private]
name = "Private"
backend = "lab"
model = "large"
groups = ["insiders"]
"""

SHOP = """
[mcp_servers.shop]
transport = "http"
url = "{url}"
token = "mcp-secret-token"

[agents.shopper]
name = "Shopper"
backend = "lab"
model = "large"
vision = true
tools = [
    "calculator",
    {{ use = "mcp", server = "shop", names = ["pay"] }},
    {{ use = "mcp", server = "shop", names = ["charts.draw"], approval = false }},
    "current_time",
]
middleware = ["redact", {{ use = "guard", phrases = ["project falcon"], message = "Not here." }}]
"""

CREW = """
[collections.handbook]
backend = "lab"
model = "embedder"

[agents.critic]
name = "Critic"
description = "Finds faults."
backend = "lab"
model = "sharp"
tools = [{ use = "calculator", approval = true }]

[agents.librarian]
name = "Librarian"
backend = "lab"
model = "large"
providers = [{ use = "knowledge", collection = "handbook", passages = 3 }, "memory"]

[teams.panel]
name = "Panel"
members = ["helper", "critic"]

[teams.debate]
name = "Debate"
members = ["helper", "critic"]
mode = "moderated"
moderator = "plain"
rounds = 2

[teams.duel]
name = "Duel"
members = ["helper", "critic"]
mode = "compare"
"""

OFFICE = """
[backends.narrow]
connector = "openai-chat"
base_url = "{url}"
concurrency = 1

[agents]
queued = {{ name = "Queued", backend = "narrow", model = "large" }}
rationed = {{ name = "Rationed", backend = "lab", model = "large" }}
fixed = {{ backend = "lab", model = "large", instructions = "Be brief.", temperature = 0.5, max_tokens = 100 }}

[prices.lab.large]
input = 1000
output = 2000

[quotas.ration]
agent = "rationed"
each = true
period = "month"
messages = 3
"""

# Signing in is slow by design, so sessions are made ahead. The sign-in form has tests of its own.
ACCOUNTS = """
import json, uuid
from django.contrib.auth.models import User
from django.test import Client

password, accounts = {password!r}, []
for _ in range({count}):
    name = "u" + uuid.uuid4().hex[:8]
    user = User.objects.create(username=name, password=password, is_staff={admin}, is_superuser={admin})
    client = Client()
    client.force_login(user)
    accounts.append([user.pk, name, client.cookies["sessionid"].value])
print(json.dumps(accounts))
"""


def eventually(check, timeout=30):
    """What `check` returns once that is true."""
    deadline = time.monotonic() + timeout
    while not (result := check()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.02)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@dataclass
class Person:
    site: Site
    id: int
    name: str
    session: str

    def __post_init__(self):
        token = uuid4().hex
        self.cookies = {"sessionid": self.session, "csrftoken": token}
        self.headers = {"Cookie": f"sessionid={self.session}; csrftoken={token}", "X-CSRFToken": token}
        if origin := self.site.env.get("PARLEY_URL"):
            self.headers["Origin"] = origin.rstrip("/")

    def request(self, method, path, **options):
        return self.site.request(method, path, headers=self.headers, **options)

    def new_key(self):
        return re.search(
            r'value="(parley-[^"]+)"', self.request("POST", "/settings/keys/", data={"name": "Tests"}).text
        )[1]

    def upload(self, name, data):
        return self.request("POST", "/attachments/", params={"name": name}, content=data)


class Site:
    def __init__(self, folder, command=(sys.executable, PROJECT / "manage.py"), **env):
        self.folder, self.data, self.port = folder, folder / "data", 0
        self._command, self._process, self._spare = list(command), None, {False: [], True: []}
        self.earlier_logs, self._console = "", None
        self._http = httpx2.Client(trust_env=False, timeout=60, headers={"Connection": "close"})
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(("DJANGO_", "OTEL_"))}
        self.env |= {"PARLEY_DATA_DIR": str(self.data), "DATABASE_URL": _new_database(), **env}

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def pid(self):
        return self._process.pid

    @property
    def log(self):
        return (self.folder / "serve.log").read_text()

    @property
    def setup_link(self):
        return re.findall(r"http://\S+/setup/\S+", self.log)[-1]

    def manage(self, *arguments, check=True):
        """Runs a command as an operator does, in a process of its own."""
        self._console = None  # The command may change what a process reads only as it starts, such as the key.
        command = [*self._command, *arguments]
        done = subprocess.run(command, env=self.env, cwd=self.folder, capture_output=True, text=True)
        assert not check or done.returncode == 0, done.stderr
        return done

    def shell(self, code):
        return self._in_console("shell", "-v0", "-c", code)

    def apply(self, toml):
        if not self.data.exists():
            self.migrated()
        (self.folder / "catalog.toml").write_text(toml)
        self._in_console("apply", "catalog.toml")

    def _in_console(self, *arguments):
        if not self._console or self._console.env != self.env:
            self._console = Console(self._command, self.env, self.folder)
        return self._console.run(*arguments)

    def migrated(self):
        """Gives it an empty database. Migrating takes seconds, and the first run has tests of its own."""
        self.data.mkdir(0o700)
        if self.env["DATABASE_URL"]:
            self.env["DATABASE_URL"] = _new_database(template=_migrated(on_sqlite=False))
        else:
            (self.data / "parley.sqlite3").touch(0o600)
            (self.data / "parley.sqlite3").write_bytes(_migrated(on_sqlite=True))
        return self

    def start(self, *options):
        self.launch(*options)
        return self.listening()

    def launch(self, *options):
        if (path := self.folder / "serve.log").exists():
            self.earlier_logs += self.log
        with path.open("w") as log:
            command = [*self._command, "serve", "--port", str(self.port), *options]
            self._process = subprocess.Popen(command, env=self.env, cwd=self.folder, stdout=log, stderr=log)

    def listening(self):
        eventually(lambda: "Parley is at" in self.log or self._process.poll() is not None, timeout=90)
        assert self._process.poll() is None, self.log
        self.port = self.port or int(re.search(r":(\d+)/", self.log)[1])
        return self

    def kill(self):
        self._console = None
        if self._process:
            self._process.kill()
            self._process.wait()

    def signal(self, number):
        """The exit status after this signal."""
        self._process.send_signal(number)
        return self.ended()

    def ended(self):
        return self._process.wait(60)

    def request(self, method, path, **options):
        self._http.cookies.clear()
        return self._http.request(method, self.url + path, **options)

    def let_expire(self, conversation):
        """As if the time to undo its deletion, or its life as a temporary one, were over."""
        found = f"Conversation.stored.filter(pk='{conversation}', expires_at__isnull=False)"
        assert self.shell(f"print({found}.update(expires_at='2000-01-01T00:00Z'))") == "1\n"

    def files_holding(self, *texts):
        def holds(file):
            with suppress(OSError):  # It may go at any moment, or be a folder.
                return any(text in file.read_bytes() for text in texts)

        return [file for file in self.data.rglob("*") if holds(file)]

    def people(self, count, admin=False):
        spare = self._spare[admin]
        if len(spare) < count:
            spare += json.loads(self.shell(ACCOUNTS.format(password=_hashed(), count=count + 20, admin=admin)))
        return [Person(self, *spare.pop()) for _ in range(count)]

    def person(self, admin=False):
        return self.people(1, admin)[0]


@cache
def _hashed():
    return PBKDF2PasswordHasher().encode(PASSWORD, uuid4().hex)


@cache
def _migrated(*, on_sqlite):
    """An empty site's database: the bytes of its file, or its name."""
    with TemporaryDirectory() as folder:
        (site := Site(Path(folder), **{"DATABASE_URL": ""} if on_sqlite else {})).manage("migrate")
        return (site.data / "parley.sqlite3").read_bytes() if on_sqlite else site.env["DATABASE_URL"].rpartition("/")[2]


def _new_database(template="template1"):
    """Where the suite runs on PostgreSQL, so does each site, in a database of its own."""
    if not (url := os.environ.get("DATABASE_URL")):
        return ""
    import psycopg

    name = f"site_{uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
    return urlsplit(url)._replace(path=f"/{name}").geturl()
