"""Open connections to servers. A session can hold state, such as a browser's, so each person has their own."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import TYPE_CHECKING

from agents.mcp.server import Server, ServerError
from agents.resources import Held

if TYPE_CHECKING:
    from mcp import Client

IDLE_SECONDS = 600
PROBE_SECONDS = 5

_sessions: dict[bytes, dict[str, _Session]] = {}


class _Session(Held["Client"]):
    working = 0
    """Calls that have been sent. A server may well answer nothing else until they end."""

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
async def session(server: Server, user_id: str) -> AsyncIterator[Client]:
    """A call is never sent twice, so an old connection is first tried with something harmless."""
    pool = _sessions.setdefault(server.key, {})
    if (old := pool.pop(user_id, None)) and old.is_open:
        pool[user_id] = old  # The least recently used come first.
        async with old.borrowed(IDLE_SECONDS) as client:
            if old.working or await old.answers(client):
                with old.at_work():
                    yield client
                return
    if not (new := pool.get(user_id)) or not new.is_open:
        _make_room(pool, server.max_sessions)
        new = pool[user_id] = _Session((server.key, user_id), server.connect)
    async with new.borrowed(IDLE_SECONDS) as client:
        with new.at_work():
            yield client


def _make_room(pool: dict[str, _Session], limit: int) -> None:
    for user_id, other in list(pool.items()):
        if not other.is_open or (len(pool) >= limit and not other.borrowers):
            pool.pop(user_id).close()
    if len(pool) >= limit:
        raise ServerError(f"{limit} people are calling it at once, which is the limit.")
