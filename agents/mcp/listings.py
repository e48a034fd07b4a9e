"""Each server's tools as last seen. Every run needs them, and a server that is down must not hold up each one."""

import asyncio
import contextvars
import logging
import time
from dataclasses import dataclass

from agents.mcp.server import Listed, Server, ServerError

FRESH_SECONDS = 300
RETRY_SECONDS = 5
PATIENCE_SECONDS = 10

logger = logging.getLogger(__name__)


@dataclass
class _Listing:
    tools: dict[str, Listed] | None = None
    due: float = 0
    asking: asyncio.Task[None] | None = None
    wait_until: float = 0
    hangs: bool = False

    async def refresh(self, server: Server) -> None:
        try:
            self.tools = await server.list_tools()
            self.due = time.monotonic() + FRESH_SECONDS
        except ServerError as error:
            logger.warning("%s %r: %s", error.explanation, server, error.detail)
            self.due, self.hangs = time.monotonic() + RETRY_SECONDS, time.monotonic() > self.wait_until
        finally:
            self.asking = None


_listings: dict[bytes, _Listing] = {}


async def tools_of(server: Server) -> dict[str, Listed] | None:
    """None if the server has not answered yet. An old listing serves while a new one is on its way."""
    listing, now = _listings.setdefault(server.key, _Listing()), time.monotonic()
    if now >= listing.due and not listing.asking:
        listing.asking = asyncio.create_task(listing.refresh(server), context=contextvars.Context())
        listing.wait_until = now + PATIENCE_SECONDS
    if listing.tools is None and listing.asking and not listing.hangs:
        await asyncio.wait([listing.asking], timeout=listing.wait_until - now)
    return listing.tools
