"""Parley's entry for run.py: default settings, one account per user, and exactly the traffic of the page."""

import asyncio
import html
import json
import re
import subprocess
from contextlib import asynccontextmanager
from itertools import chain
from pathlib import Path
from pydoc_data.topics import topics

from drivers import PASSWORD, Driver, new_id
from run import Server
from websockets.asyncio.client import ClientConnection, connect

PROJECT = Path(__file__).resolve().parents[2]
ACCOUNTS = 900

CATALOG = """
[backends.mock]
connector = "openai-chat"
base_url = "{api}"
api_key = "mock"

[agents.mock]
backend = "mock"
model = "mock"
"""

EQUIPMENT = """
[collections.python]
backend = "mock"
model = "mock"

[agents.equipped]
backend = "mock"
model = "mock"
context_tokens = 128000
tools = ["calculator", "current_time"]
middleware = ["log", { use = "guard", phrases = ["project falcon"] }, "redact", "timeout", "retry"]
providers = ["memory", { use = "knowledge", collection = "python" }]
"""

REMEMBER = """
facts = [f"They maintain the package number {n}, which is written in Python." for n in range(20)]
Memory.objects.bulk_create(Memory(owner=user, text=fact) for user in User.objects.all() for fact in facts)
"""

CREATE_ACCOUNTS = f"""
from django.contrib.auth.hashers import make_password
password = make_password({PASSWORD!r})
names = [f"user{{number}}" for number in range({ACCOUNTS})]
User.objects.bulk_create(User(username=name, email=f"{{name}}@example.com", password=password) for name in names)
"""

SEED = """
from django.db import transaction
from agents import Message, Text
with transaction.atomic():
    conversation = User.objects.get(email={email!r}).conversations.create(pk={id!r}, title="Seeded", seq=1)
    for i in range({count}):
        text = Text(f"message{{i}}. " + "lorem " * (99 if i % 2 else 19))
        message = Message("mock", (text,)) if i % 2 else Message.user(text)
        conversation.leaf = Turn.after(conversation.leaf, conversation, message, "complete")
        conversation.leaf.save()
    conversation.save()
"""

servers = {}


class ParleyServer(Server):
    async def start(self):
        """The first start sets the site up. That cannot happen sooner, since `--env` may name another database."""
        if self.base not in servers:
            servers[self.base] = self
            await self.manage("apply", "catalog.toml")
            await self.manage("shell", "-c", CREATE_ACCOUNTS)
        return await super().start()

    async def manage(self, *arguments):
        command = [*self.command[:2], *arguments]
        await asyncio.to_thread(subprocess.run, command, cwd=self.cwd, env=self.env, check=True, capture_output=True)


def make_server(venv, port, cwd, api):
    (cwd / "catalog.toml").write_text(CATALOG.format(api=api))
    command = [str(venv / "bin/python"), str(PROJECT / "manage.py"), "serve", "--port", str(port)]
    return ParleyServer(command, port, "/healthz", cwd, {"PARLEY_DATA_DIR": str(cwd / "data")})


class Parley(Driver):
    input_selector = "textarea[name=text]"
    socket, agent = None, "mock"

    @staticmethod
    @asynccontextmanager
    async def equip(users):
        server = servers[users[0].base]
        (server.cwd / "equipped.toml").write_text((server.cwd / "catalog.toml").read_text() + EQUIPMENT)
        (folder := server.cwd / "python").mkdir()
        for name, text in topics.items():
            (folder / f"{name}.txt").write_text(text)
        await server.manage("apply", "equipped.toml")
        await server.manage("add_documents", "python", "python")
        await server.manage("shell", "-c", REMEMBER)
        for user in users:
            await user.begin("equipped")
        yield
        for user in users:
            await user.begin("mock")

    async def begin(self, agent):
        self.agent = agent
        await self.follow(new_id(), 0)

    async def connect(self):
        async with self.http.get("/accounts/login/") as response:
            token = response.cookies["csrftoken"].value
        form = {"login": self.email, "password": PASSWORD, "csrfmiddlewaretoken": token}
        async with self.http.post("/accounts/login/", data=form) as response:
            state = json.loads(re.search(r'<script id="state"[^>]*>(.*?)</script>', await response.text())[1])
        await self.open_socket()
        await self.follow(state["conversation"], state["seq"])

    async def open_socket(self):
        driver = self

        class Counted(ClientConnection):
            def data_received(self, data):
                driver.wire += len(data)
                super().data_received(data)

        self.socket = await connect(
            self.base.replace("http", "ws", 1) + "/socket",
            origin=self.base,
            additional_headers={"Cookie": "; ".join(f"{cookie.key}={cookie.value}" for cookie in self.http.cookie_jar)},
            create_connection=Counted,
            proxy=None,
            max_size=None,
            ping_interval=None,
            open_timeout=60,
        )

    async def follow(self, conversation, seq):
        self.conversation, self.seq = conversation, seq
        await self.command("follow", seq=seq)
        await self.frame()

    async def command(self, kind, **fields):
        await self.socket.send(json.dumps({"type": kind, "conversation": self.conversation, **fields}))

    async def frame(self):
        while True:
            data = await self.socket.recv(decode=False)
            self.payload += len(data)
            if (frame := json.loads(data))["type"] != "receipt":
                return frame
            await self.socket.send(data, text=True)

    async def exchange(self, prompt):
        await self.command("send", id=new_id(), agent=self.agent, text=prompt, files=[], existing=self.seq > 0)
        texts, shown, is_plain = {}, "", "markdown=1" not in prompt
        while True:
            frame = await self.frame()
            if frame["type"] == "refused":
                raise RuntimeError(frame["message"])
            if frame["type"] in ("accepted", "listed", "relisted"):
                continue
            if frame["seq"] != self.seq + 1:
                raise RuntimeError(f"Event {frame['seq']} came after {self.seq}.")
            self.seq += 1
            for patch in frame.get("patches", ()):
                if 'data-part="text"' in patch.get("shell", ""):
                    texts[patch["part"]] = []
                blocks = texts.get(patch["part"], [""])
                if "drop" in patch:
                    patch["html"][0] = blocks[-1][: len(blocks[-1]) - patch["drop"]] + patch["html"][0]
                blocks[patch["block"] :] = patch["html"]
            text = html.unescape(re.sub(r"<[^>]*>", "", "".join(chain.from_iterable(texts.values()))))
            if is_plain and not text.startswith(shown):  # Markdown's marks are shown until they are closed.
                raise RuntimeError("Words that had been shown were changed.")
            if text != shown:
                yield text[len(shown) :] if text.startswith(shown) else text
                shown = text
            if status := frame.get("status"):
                if status != "complete":
                    raise RuntimeError(f"The reply ended as {status}.")
                return

    async def seed(self, count):
        """Continue in a new conversation of `count` messages (20-word questions, 100-word answers); return its path."""
        code = SEED.format(email=self.email, id=(conversation := new_id()), count=count)
        await servers[self.base].manage("shell", "-c", code)
        await self.follow(conversation, 1)
        return f"/c/{conversation}/"

    async def close(self):
        if self.socket:
            await self.socket.close()
        await super().close()


PEER = (make_server, Parley)
