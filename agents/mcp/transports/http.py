import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Annotated, Any

from msgspec import Meta
from msgspec.structs import force_setattr

from agents.addresses import clean_header, clean_key, clean_url, token_header
from agents.components import Address, Secret, TokenHeader
from agents.connectors.events import MAX_EVENT_BYTES
from agents.connectors.http import CONNECT_TIMEOUT
from agents.mcp.server import Server
from agents.registry import mcp_transports
from agents.translation import translatable as _

if TYPE_CHECKING:
    from httpx2 import AsyncClient, Response


@mcp_transports.register("http")
class Http(Server, frozen=True):
    """A server that speaks streamable HTTP."""

    max_sessions = 500

    url: Annotated[Address, Meta(title=_("URL"), description=_("The server's endpoint. It often ends in /mcp."))]
    token: Annotated[Secret, Meta(description=_("If the server wants one."))] = ""
    header: TokenHeader = "Authorization"

    def __post_init__(self) -> None:
        force_setattr(self, "url", clean_url("url", self.url, "https://host/mcp"))
        force_setattr(self, "token", clean_key("token", self.token).removeprefix("Bearer "))
        force_setattr(self, "header", clean_header("header", self.header))

    @asynccontextmanager
    async def transport(self) -> AsyncIterator[Any]:
        from mcp.client.streamable_http import streamable_http_client

        async with (
            await asyncio.to_thread(self._client) as http,  # It reads the system's certificates.
            streamable_http_client(self.url, http_client=http, max_sse_event_size=MAX_EVENT_BYTES) as streams,
        ):
            yield streams

    def _client(self) -> AsyncClient:
        import httpx2

        return httpx2.AsyncClient(
            headers=token_header(self.header, self.token),
            timeout=httpx2.Timeout(None, connect=CONNECT_TIMEOUT),  # Each call has a deadline of its own.
            verify=httpx2.create_ssl_context(),
            trust_env=False,
            event_hooks={"response": [_notice_refusal]},
        )


async def _notice_refusal(response: Response) -> None:
    """The SDK would report it without its status."""
    if response.request.method == "POST" and response.status_code in (401, 403):
        raise PermissionError(f"HTTP {response.status_code}: it refused the token, or wants one.")
