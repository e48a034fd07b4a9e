import asyncio
import json
from io import BytesIO
from typing import IO, Any

from daphne import http_protocol
from django.conf import settings
from django.utils.translation import gettext

from chatapp.api.application import PREFIX
from chatapp.api.errors import ApiError
from chatapp.server.inbox import Inbox
from chatapp.server.room import Share

SLICE = 256 * 1024


class Request(http_protocol.WebRequest):  # type: ignore[misc]
    """Twisted would accept a body of any size, and parse a form on the event loop before anyone has signed in."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, parsePOSTFormSubmission=False, **kwargs)
        self._announced = self._received = 0
        self._is_too_large = self._is_crowded_out = False
        self._share: Share | None = None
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
        self._announced = length or 0
        self._keep_limits()

    def handleContentChunk(self, data: bytes) -> None:  # noqa: N802
        self._received += len(data)
        if self._keep_limits():
            super().handleContentChunk(data)

    def process(self) -> None:
        if self._is_crowded_out and not self._is_too_large:
            self._refuse_for_now()
        if self._is_too_large or self._is_crowded_out:
            return
        if self._share:
            self._share.arrived()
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

    def _keep_limits(self) -> bool:
        """False if the body is not to be kept."""
        size = max(self._announced, self._received)
        if size > settings.MAX_BODY_BYTES and not self._is_too_large:
            self._is_too_large = True
            self.transport.write(b"HTTP/1.1 413 Content Too Large\r\nConnection: close\r\nContent-Length: 0\r\n\r\n")
            self.channel.loseConnection()
        elif size > SLICE and not (self._is_too_large or self._is_crowded_out):
            self._share = self._share or self._new_share()
            self._share.grow(size, self._received)
        return not (self._is_too_large or self._is_crowded_out)

    def _new_share(self) -> Share:
        session = self.getCookie(settings.SESSION_COOKIE_NAME.encode())
        share = Share(self.getHeader(b"Authorization") or session or b"", self._crowd_out)

        def release(_: object) -> None:
            """A view keeps its body for as long as it works, even if its client has gone."""
            if application := self.server.connections.get(self, {}).get("application_instance"):
                application.add_done_callback(lambda _: share.release())
            else:
                share.release()

        self.notifyFinish().addBoth(release)
        return share

    def _crowd_out(self) -> None:
        self._is_crowded_out = True
        self.content.truncate(0)

    def _refuse_for_now(self) -> None:
        """Only once the body has gone by, since a browser reads no answer before that."""
        problem = gettext("Too much is being uploaded at once. Try again when the rest has arrived.")
        is_for_api = self.path.startswith(PREFIX.encode())
        body = ApiError(problem, status=429, code="too_many_requests").body if is_for_api else {"error": problem}
        self.setResponseCode(429)
        self.setHeader("Content-Type", "application/json")
        self.setHeader("Retry-After", "1")
        self.write(json.dumps(body).encode())
        self.finish()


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
