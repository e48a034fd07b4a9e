"""One tab. It connects, waits and sends again by the rules of connection.js and outbox.js, and notes what it sees."""

import asyncio
import json
import time
from contextlib import suppress
from uuid import uuid4

import aiohttp
from websockets.asyncio.client import connect
from websockets.exceptions import WebSocketException

from tests.cluster.faults.view import WORD, View

QUIET_WHEN_BUSY, QUIET, PATIENCE = 3, 20, 4
NETWORK = (OSError, WebSocketException, aiohttp.ClientError)


class Page:
    def __init__(self, site, http, person, evidence):
        self._site, self._http, self._person, self._evidence = site, http, person, evidence
        self._headers = {**person.headers, "Origin": site.url}
        self._socket, self._outgoing, self._awaited = None, [], 0
        self._heard_at = self._asked_at = self._later_at = self.deaf_until = 0
        self.pending = self.stopped = None
        self.conversation, self.view = str(uuid4()), View()

    @property
    def is_busy(self):
        return bool(self.pending or self.view.live or self.view.seq < self._awaited)

    def open(self, conversation):
        self.conversation, self.view, self._awaited, self.stopped = conversation, View(), 0, None
        self.drop()

    def command(self, kind, **fields):
        self.pending = {"type": kind, "id": str(uuid4()), "conversation": self.conversation, **fields}
        self._outgoing.append(self.pending)

    def stop(self):
        self.stopped = {"type": "stop", "conversation": self.conversation, "turn": self.view.live.id}
        self._outgoing.append(self.stopped)

    def drop(self):
        if socket := self._socket:
            self._socket = None
            socket.transport.abort()

    async def fresh(self):
        """The view after a reload, if the site answers."""
        with suppress(*NETWORK):
            async with self._http.get(f"/c/{self.conversation}/", headers=self._headers) as response:
                return View.of_page(await response.text()) if response.status == 200 else None

    async def run(self):
        url, options = f"ws{self._site.url[4:]}/socket", {"proxy": None, "max_size": None, "ping_interval": None}
        while True:
            with suppress(*NETWORK):
                self._socket = await connect(
                    url, additional_headers=self._headers, ssl=self._site.tls, open_timeout=PATIENCE, **options
                )
                await self._talk(self._socket)
            self.drop()
            self._begin_again()
            await self._post()
            await asyncio.sleep(0.5)

    async def _talk(self, socket):
        self._asked_at = 0
        self._begin_again()
        while socket is self._socket:
            await asyncio.sleep(max(self.deaf_until - time.monotonic(), 0))
            now = time.monotonic()
            if self._later_at and now > self._later_at:
                self._begin_again()
            elif now - self._heard_at > (QUIET_WHEN_BUSY if self.is_busy else QUIET) and not self._asked_at:
                self._catch_up()
            while self._outgoing:
                self._asked_at = self._asked_at or now
                await socket.send(json.dumps(self._outgoing.pop(0)))
            try:
                data = await asyncio.wait_for(socket.recv(), 0.2)
            except TimeoutError:
                if self._asked_at and now - self._asked_at > PATIENCE:
                    return
                continue
            self._asked_at = 0
            if socket is self._socket:
                self._receive(data)

    async def _post(self):
        commands, self._outgoing = self._outgoing, []
        with suppress(*NETWORK):
            for command in commands:
                async with self._http.post("/commands/", json=command, headers=self._headers) as response:
                    response.raise_for_status()
                    data = await response.text()
                if command["conversation"] == self.conversation:
                    self._receive(data)

    def _begin_again(self):
        self._later_at, self._outgoing = 0, []
        self._catch_up()
        self._outgoing += filter(None, [self.stopped, self.pending])

    def _catch_up(self):
        self._outgoing.append({"type": "follow", "conversation": self.conversation, "seq": self.view.seq})

    def _receive(self, data):
        frame, evidence, self._heard_at = json.loads(data), self._evidence, time.monotonic()
        evidence.frames += 1
        evidence.strays |= {word for word in WORD.findall(data) if self._is_anothers(word)}
        match frame["type"]:
            case "receipt":
                self._outgoing.append({**frame, "conversation": self.conversation})
            case "later":
                self._later_at = self._later_at or self._heard_at + 1
            case "refused" if frame.get("busy"):
                self._later_at = self._heard_at + 1
            case "accepted" | "refused" if self.pending and frame["id"] == self.pending["id"]:
                getattr(evidence, frame["type"]).append(self.pending)
                self.pending, self._awaited = None, frame.get("seq", 0)
            case "snapshot" | "began" | "grew" | "stale":
                if (changed := self.view.apply(frame)) is None:
                    self._catch_up()
                for turn in changed or ():
                    evidence.see(turn)
                self.stopped = self.stopped if self.view.live else None

    def _is_anothers(self, word):
        return not word.startswith((f"u{self._person.id}w", f"u{self._person.id}q"))
