"""Writing to the caller: one JSON body, or a stream of events."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

import msgspec

from chatapp.api.errors import ApiError

Send = Callable[[dict[str, Any]], Awaitable[None]]

HEARTBEAT_SECONDS = 15
PATIENCE = 60
"""With a caller that has stopped reading, in seconds. Its call would keep a place at the backend."""


class Response:
    """A stream's status is held back until there is something to say, so that an early failure has the right one."""

    def __init__(self, send: Send) -> None:
        self._send, self._has_begun = send, False
        self.headers = {"cache-control": "no-store", "x-content-type-options": "nosniff"}

    async def json(self, body: object, status: int = 200, headers: Mapping[str, str] = {}) -> None:
        data = msgspec.json.encode(body)
        await self._begin(status, {"content-type": "application/json", "content-length": str(len(data)), **headers})
        await self._send({"type": "http.response.body", "body": data})

    async def events(self, *bodies: object, are_last: bool = False) -> None:
        data = b"".join([b"data: %s\n\n" % msgspec.json.encode(body) for body in bodies])
        await self._write(data + b"data: [DONE]\n\n" if are_last else data, more=not are_last)

    async def fail(self, error: ApiError) -> None:
        if self._has_begun:
            await self.events(error.body, are_last=True)
        else:
            await self.json(error.body, error.status, error.headers)

    async def keep_alive(self) -> None:
        """A proxy would give up on a stream that is silent while it queues, or while a tool runs."""
        while True:
            await asyncio.sleep(HEARTBEAT_SECONDS)
            await self._write(b": waiting\n\n", more=True)

    async def _write(self, data: bytes, *, more: bool) -> None:
        if not self._has_begun:
            await self._begin(200, {"content-type": "text/event-stream", "x-accel-buffering": "no"})
        try:
            async with asyncio.timeout(PATIENCE):
                await self._send({"type": "http.response.body", "body": data, "more_body": more})
        except TimeoutError:
            raise ApiError(f"The stream was not read for {PATIENCE} s, so the run was stopped.", status=408) from None

    async def _begin(self, status: int, headers: Mapping[str, str]) -> None:
        self._has_begun = True
        encoded = [(name.encode(), value.encode()) for name, value in {**self.headers, **headers}.items()]
        await self._send({"type": "http.response.start", "status": status, "headers": encoded})
