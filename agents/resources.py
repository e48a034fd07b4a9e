"""Clients and processes that are costly to set up. Each is opened once, and closed when its event loop ends."""

import asyncio
import contextvars
import logging
from collections.abc import AsyncIterator, Callable, Hashable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any

type Opener[T] = Callable[[], AbstractAsyncContextManager[T]]

logger = logging.getLogger(__name__)

_open: dict[tuple[asyncio.AbstractEventLoop, Hashable], Held[Any]] = {}
_holders: set[asyncio.Task[None]] = set()


class Held[T]:
    """A task holds it, since some have to be closed by the task that opened them.

    If it cannot be opened, all who wait for it get the error, and the next to ask tries again.
    """

    def __init__(self, key: Hashable, opener: Opener[T]) -> None:
        loop = asyncio.get_running_loop()
        self.borrowers = 0
        self._key = loop, key
        self._ready: asyncio.Future[T] = loop.create_future()
        self._closing, self._returned = asyncio.Event(), asyncio.Event()
        self._timer: asyncio.TimerHandle | None = None
        _holders.add(holder := loop.create_task(self._hold(opener), context=contextvars.Context()))
        holder.add_done_callback(_holders.discard)
        _open[self._key] = self

    @property
    def is_open(self) -> bool:
        return not self._closing.is_set()

    async def get(self) -> T:
        return await asyncio.shield(self._ready)

    @asynccontextmanager
    async def borrowed(self, idle_seconds: float) -> AsyncIterator[T]:
        """It is closed once nobody has borrowed it for that long."""
        self.borrowers += 1
        if self._timer:
            self._timer.cancel()
        try:
            yield await self.get()
        finally:
            self.borrowers -= 1
            self._returned.set()
            if not self.borrowers:
                self._timer = asyncio.get_running_loop().call_later(idle_seconds, self.close)

    def close(self) -> None:
        """Once those who have borrowed it are done."""
        self._closing.set()
        if _open.get(self._key) is self:
            del _open[self._key]

    async def _hold(self, opener: Opener[T]) -> None:
        try:
            async with opener() as resource:
                self._ready.set_result(resource)
                await self._closing.wait()
                while self.borrowers:
                    self._returned.clear()
                    await self._returned.wait()
        except Exception as error:
            if self._ready.done():
                logger.warning("A connection that was kept open has ended with %s: %s", type(error).__name__, error)
            else:
                self._ready.set_exception(error)
        finally:
            self._ready.cancel()
            self.close()


def held[T](key: Hashable, opener: Opener[T]) -> Held[T]:
    return _open.get((asyncio.get_running_loop(), key)) or Held(key, opener)


async def kept[T](key: Hashable, opener: Opener[T]) -> T:
    return await held(key, opener).get()
