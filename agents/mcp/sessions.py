"""Open connections to servers. A session can hold state, such as a browser's, so each person has their own."""

import asyncio
import contextvars
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import TYPE_CHECKING

from agents.mcp.server import Server, ServerError

if TYPE_CHECKING:
    from mcp import Client

IDLE_SECONDS = 600
PROBE_SECONDS = 5

_sessions: dict[bytes, dict[str, _Session]] = {}
_holders: set[asyncio.Task[None]] = set()


class _Session:
    """A task holds the connection, since the SDK's has to be closed by the task that opened it."""

    def __init__(self, server: Server) -> None:
        self.calls = 0
        self.working = 0
        """Calls that have been sent. A server may well answer nothing else until they end."""
        self.failure = ServerError("The connection was closed.")
        self._client: Client | None = None
        self._ready, self._used, self._closing = asyncio.Event(), asyncio.Event(), False
        _holders.add(holder := asyncio.create_task(self._hold(server), context=contextvars.Context()))
        holder.add_done_callback(_holders.discard)

    async def _hold(self, server: Server) -> None:
        try:
            async with server.connect() as self._client:
                self._ready.set()
                while not self._closing or self.calls:
                    self._used.clear()
                    try:
                        await asyncio.wait_for(self._used.wait(), IDLE_SECONDS)
                    except TimeoutError:
                        self._closing = not self.calls
        except ServerError as error:
            self.failure = error
        finally:
            self._closing = True
            self._ready.set()

    @property
    def is_open(self) -> bool:
        return not self._closing

    def close(self) -> None:
        """Once its calls have ended."""
        self._closing = True
        self._used.set()

    async def answers(self, client: Client) -> bool:
        """If it does not, or the caller cannot wait, the session is closed."""
        from mcp import MCPError

        answered = False
        try:
            with suppress(MCPError, TimeoutError):
                await asyncio.wait_for(client.list_tools(), PROBE_SECONDS)  # The newest protocol has no ping.
                answered = True
        finally:
            if not answered:
                self.close()
        return answered

    @contextmanager
    def at_work(self) -> Iterator[None]:
        self.working += 1
        try:
            yield
        finally:
            self.working -= 1

    @asynccontextmanager
    async def use(self) -> AsyncIterator[Client | None]:
        self.calls += 1
        try:
            await self._ready.wait()
            yield self._client if self.is_open else None
        finally:
            self.calls -= 1
            self._used.set()


@asynccontextmanager
async def session(server: Server, user_id: str) -> AsyncIterator[Client]:
    """A call is never sent twice, so an old connection is first tried with something harmless."""
    pool = _sessions.setdefault(server.key, {})
    if (old := pool.pop(user_id, None)) and old.is_open:
        pool[user_id] = old  # The least recently used come first.
        async with old.use() as client:
            if client and (old.working or await old.answers(client)):
                with old.at_work():
                    yield client
                return
    if not (new := pool.get(user_id)) or not new.is_open:
        _make_room(pool, server.max_sessions)
        new = pool[user_id] = _Session(server)
    async with new.use() as client:
        if not client:
            raise new.failure
        with new.at_work():
            yield client


def _make_room(pool: dict[str, _Session], limit: int) -> None:
    for user_id, other in list(pool.items()):
        if not other.is_open or (len(pool) >= limit and not other.calls):
            pool.pop(user_id).close()
    if len(pool) >= limit:
        raise ServerError(f"{limit} people are calling it at once, which is the limit.")
