"""The processes under measurement, and how the peer and the mock are started."""

import asyncio
import os
import secrets
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import aiohttp

START_LIMIT = 180  # seconds
CHAINLIT_APP = """
import chainlit as cl
from chainlit.data.sql_alchemy import SQLAlchemyDataLayer
from openai import AsyncOpenAI

client = AsyncOpenAI()

@cl.on_message
async def reply(_):
    msg = cl.Message(content="")
    history = cl.chat_context.to_openai()
    async for part in await client.chat.completions.create(model="mock", messages=history, stream=True):
        if part.choices and (token := part.choices[0].delta.content):
            await msg.stream_token(token)
    await msg.send()

@cl.data_layer
def data_layer():
    return SQLAlchemyDataLayer("sqlite+aiosqlite:///chat.db")

@cl.password_auth_callback
def login(name, password):
    return cl.User(identifier=name)

@cl.on_chat_resume
async def resume(_):
    pass
"""
CHAINLIT_SCHEMA = """
PRAGMA journal_mode=WAL;
CREATE TABLE users (id PRIMARY KEY, identifier UNIQUE, metadata, createdAt);
CREATE TABLE threads (id PRIMARY KEY, createdAt, name, userId, userIdentifier, tags, metadata);
CREATE TABLE steps (id PRIMARY KEY, name, type, threadId, parentId, streaming, waitForAnswer, isError, metadata, tags,
  input, output, createdAt, command, start, "end", generation, showInput, language, defaultOpen, autoCollapse, modes);
CREATE TABLE elements (id PRIMARY KEY, threadId, type, url, chainlitKey, name, display, objectKey, size, page,
  language, forId, mime, props);
CREATE TABLE feedbacks (id PRIMARY KEY, forId, threadId, value, comment);
"""


@dataclass
class Server:
    """A process in a session of its own, so that its whole tree can be measured and stopped."""

    command: list[str]
    port: int
    ready_path: str
    cwd: Path
    env: dict[str, str]
    process: subprocess.Popen[bytes] | None = None

    @property
    def base(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    async def start(self) -> float:
        """Return the seconds to the first 200."""
        socket.create_server(("127.0.0.1", self.port)).close()  # fail here if the port is someone else's
        env = {"PATH": os.defpath, "HOME": str(self.cwd), **self.env}
        start = time.perf_counter()
        with (self.cwd / f"{self.port}.log").open("ab") as log:
            self.process = subprocess.Popen(
                self.command, cwd=self.cwd, env=env, stdout=log, stderr=log, start_new_session=True
            )
        async with asyncio.timeout(START_LIMIT), aiohttp.ClientSession(raise_for_status=True) as http:
            while self.process.poll() is None:
                with suppress(aiohttp.ClientError):
                    async with http.get(self.base + self.ready_path):
                        return time.perf_counter() - start
                await asyncio.sleep(0.05)
        raise RuntimeError(f"{self.command[0]} exited; use --keep to read its log")

    def kill(self) -> None:
        if self.process:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            self.process = None

    def stats(self) -> Iterator[list[str]]:
        """/proc/PID/stat, from its third field, for each process of the session."""
        for path in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):
                fields = path.read_text().rpartition(")")[2].split()
                if self.process and int(fields[3]) == self.process.pid:
                    yield fields

    def cpu(self) -> float:
        return sum(int(ticks) for fields in self.stats() for ticks in fields[11:15]) / os.sysconf("SC_CLK_TCK")

    def rss_mib(self) -> int:
        return sum(int(fields[21]) for fields in self.stats()) * os.sysconf("SC_PAGE_SIZE") >> 20

    def starved(self) -> float:
        """Seconds that the main thread was ready to run but had no core."""
        assert self.process
        return int(Path(f"/proc/{self.process.pid}/schedstat").read_text().split()[1]) / 1e9


def chainlit(venv: Path, port: int, cwd: Path, api: str) -> Server:
    (cwd / "app.py").write_text(CHAINLIT_APP)
    with closing(sqlite3.connect(cwd / "chat.db")) as db:
        db.executescript(CHAINLIT_SCHEMA)
    env = {"OPENAI_BASE_URL": api, "OPENAI_API_KEY": "mock", "CHAINLIT_AUTH_SECRET": secrets.token_hex()}
    env |= {"TRACELOOP_TELEMETRY": "false", "DO_NOT_TRACK": "true"}
    command = [str(venv / "bin/chainlit"), "run", "app.py", "--headless", "--host", "127.0.0.1", "--port", str(port)]
    return Server(command, port, "/", cwd, env)


def mock(_venv: Path, port: int, cwd: Path, _api: str = "") -> Server:
    script = Path(__file__).resolve().with_name("upstream.py")
    return Server([sys.executable, str(script), str(port)], port, "/v1/models", cwd, {})
