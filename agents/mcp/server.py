"""An MCP server: how to connect to it, and which tools it has."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import msgspec

from agents.components import Component
from agents.connectors.failures import excerpt
from agents.errors import RunError
from agents.extras import import_aside
from agents.translation import translatable as _

if TYPE_CHECKING:
    from mcp import Client

CONNECT_SECONDS = 60  # A command such as `npx` may first have to download its package.
MAX_PAGES = 100


class ServerError(RunError):
    def __init__(self, detail: str) -> None:
        super().__init__(_("The MCP server could not be reached."), detail)


class Listed(NamedTuple):
    description: str
    schema: dict[str, Any]


class Server(Component, frozen=True):
    max_sessions: ClassVar[int]
    """How many people can have a session with it at once."""

    def transport(self) -> AbstractAsyncContextManager[Any]:
        raise NotImplementedError

    @property
    def key(self) -> bytes:
        """The same for the same settings."""
        return msgspec.json.encode([self.use, self])

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Client]:
        """It has to be left in the task that entered it. Whatever goes wrong inside becomes a `ServerError`."""
        try:
            await import_aside("mcp.client.client")
        except ModuleNotFoundError:
            raise ServerError(
                "The semantic-kernel extra has put mcp back to version 1. Run `pip install -U mcp`."
            ) from None
        from mcp import Client
        from mcp.types import Implementation

        try:
            identity = Implementation(name="Parley", version="1")
            client = Client(self.transport(), client_info=identity, cache=None, validate_tool_results=False)
            async with asyncio.timeout(CONNECT_SECONDS) as deadline, client:
                deadline.reschedule(None)
                yield client
        except Exception as error:
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            detail = "It did not answer in time." if isinstance(error, TimeoutError) else str(error)
            raise ServerError(self.without_secrets(excerpt(detail or type(error).__name__))) from None

    async def list_tools(self) -> dict[str, Listed]:
        tools, cursor = {}, None
        async with self.connect() as client, asyncio.timeout(CONNECT_SECONDS):
            for _page in range(MAX_PAGES):
                page = await client.list_tools(cursor=cursor)
                for tool in page.tools:
                    # OpenAI refuses an object without `properties`.
                    schema = {"type": "object", "properties": {}, **tool.input_schema}
                    tools[tool.name] = Listed(tool.description or tool.title or "", schema)
                if not (cursor := page.next_cursor):
                    break
        return tools
