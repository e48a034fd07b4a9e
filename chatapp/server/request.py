import asyncio
from io import BytesIO
from typing import IO, Any

from daphne import http_protocol
from django.conf import settings

from chatapp.server.inbox import Inbox

SLICE = 256 * 1024


class Request(http_protocol.WebRequest):  # type: ignore[misc]
    """Twisted would accept a body of any size, and parse a form on the event loop before anyone has signed in."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, parsePOSTFormSubmission=False, **kwargs)
        self._received = 0
        self._refused = False
        self._has_room = asyncio.Event()
        self._has_room.set()
        self.server.channels.add(self.channel)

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
        if self._received:  # So that limits can go by it, also for a body that came in chunks.
            self.requestHeaders.setRawHeaders("Content-Length", [str(self._received)])
        if self._received <= SLICE:
            super().process()
            return
        # Daphne would queue the whole body in one go. Let it queue an empty one, and put the real one in its place.
        body: IO[bytes] = self.content
        self.content: IO[bytes] = BytesIO()
        over = self.notifyFinish()
        super().process()
        if self.application_queue:
            self.application_queue.get_nowait()
            feeding = asyncio.ensure_future(_feed(body, self.application_queue))
            over.addBoth(lambda _: feeding.cancel())

    def _refuse_beyond_limit(self, size: int) -> None:
        if size > settings.MAX_BODY_BYTES and not self._refused:
            self._refused = True
            self.transport.write(b"HTTP/1.1 413 Content Too Large\r\nConnection: close\r\nContent-Length: 0\r\n\r\n")
            self.channel.loseConnection()


async def _feed(body: IO[bytes], inbox: Inbox) -> None:
    """A slice at a time, so that the body of a request that is refused stays on the disk."""
    try:
        body.seek(0)
        while data := await asyncio.to_thread(body.read, SLICE):
            inbox.put_nowait({"type": "http.request", "body": data, "more_body": True})
            await inbox.emptied()
        inbox.put_nowait({"type": "http.request"})
    finally:
        asyncio.get_running_loop().run_in_executor(None, body.close)
