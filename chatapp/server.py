"""Daphne, without those of its defaults that let one large request stall or exhaust the process.

Importing this module installs Twisted's reactor, so only `serve` does.
"""

import asyncio
import sys
from collections.abc import Callable
from io import BytesIO
from typing import IO, Any

from twisted.internet import asyncioreactor

if sys.platform != "win32":
    import uvloop

    asyncioreactor.install(uvloop.new_event_loop())  # type: ignore[no-untyped-call]  # Daphne keeps one that is there.

from daphne import http_protocol, ws_protocol
from daphne import server as daphne
from daphne.endpoints import build_endpoint_description_strings
from django.conf import settings

from chatapp.asgi import application

BACKLOG = 1024
SLICE = 256 * 1024


class Request(http_protocol.WebRequest):  # type: ignore[misc]
    """Twisted would accept a body of any size, and parse a form on the event loop before anyone has signed in."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, parsePOSTFormSubmission=False, **kwargs)
        self._received = 0
        self._refused = False
        self._has_room = asyncio.Event()
        self._has_room.set()

    async def drained(self) -> None:
        """Wait until the client has read what was written. Daphne would buffer a whole download."""
        if self.channel and not self.finished and not self.producer:
            self.registerProducer(self, streaming=True)
        await self._has_room.wait()

    def pauseProducing(self) -> None:  # noqa: N802
        self._has_room.clear()

    def resumeProducing(self) -> None:  # noqa: N802
        self._has_room.set()

    stopProducing = resumeProducing  # noqa: N815

    def finish(self) -> None:
        if self.producer:
            self.unregisterProducer()
        super().finish()

    def gotLength(self, length: int | None) -> None:  # noqa: N802
        super().gotLength(length)
        self._refuse_beyond_limit(length or 0)

    def handleContentChunk(self, data: bytes) -> None:  # noqa: N802
        self._received += len(data)
        self._refuse_beyond_limit(self._received)
        if not self._refused:
            super().handleContentChunk(data)

    def process(self) -> None:
        if self._refused:
            return
        if self._received <= SLICE:
            super().process()
            return
        # Daphne would queue the whole body in one go. Let it queue an empty one, and put the real one in its place.
        body: IO[bytes] = self.content
        self.content: IO[bytes] = BytesIO()
        super().process()
        if self.application_queue:
            self.application_queue.get_nowait()
            self._feeding = asyncio.ensure_future(_feed(body, self.application_queue))

    def _refuse_beyond_limit(self, size: int) -> None:
        if size > settings.MAX_BODY_BYTES and not self._refused:
            self._refused = True
            self.transport.write(b"HTTP/1.1 413 Content Too Large\r\nConnection: close\r\nContent-Length: 0\r\n\r\n")
            self.channel.loseConnection()


async def _feed(body: IO[bytes], queue: asyncio.Queue[dict[str, Any]]) -> None:
    body.seek(0)
    while data := await asyncio.to_thread(body.read, SLICE):
        queue.put_nowait({"type": "http.request", "body": data, "more_body": True})
    queue.put_nowait({"type": "http.request"})
    await asyncio.to_thread(body.close)


class Socket(ws_protocol.WebSocketProtocol):  # type: ignore[misc]
    """The limit on a message's size is meant for what arrives. Autobahn would apply it to a snapshot too."""

    def sendMessage(self, *args: Any, **kwargs: Any) -> None:  # noqa: N802
        self.maxMessagePayloadSize = 0
        try:
            super().sendMessage(*args, **kwargs)
        finally:
            self.maxMessagePayloadSize = settings.MAX_MESSAGE_BYTES


class Server(daphne.Server):  # type: ignore[misc]
    def __init__(self, host: str, port: int, on_listening: Callable[[int], None]) -> None:
        (endpoint,) = build_endpoint_description_strings(host=host, port=port)
        super().__init__(
            application,
            endpoints=[f"{endpoint}:backlog={BACKLOG}"],
            request_buffer_size=SLICE,
            websocket_max_message_size=settings.MAX_MESSAGE_BYTES,
            websocket_max_frame_size=settings.MAX_MESSAGE_BYTES,
        )
        self._on_listening = on_listening
        self.failure = ""

    def run(self) -> None:
        http_protocol.WebRequest = Request  # Daphne's factory names the class, and offers no other way in.
        ws_protocol.WebSocketFactory.protocol = Socket
        super().run()

    async def handle_reply(self, protocol: Any, message: dict[str, Any]) -> None:
        await super().handle_reply(protocol, message)
        if message.get("more_body") and isinstance(protocol, Request):
            await protocol.drained()

    def listen_success(self, port: Any) -> None:
        self._on_listening(port.getHost().port)

    def listen_error(self, failure: Any) -> None:
        self.failure = failure.getErrorMessage()
        self.stop()
