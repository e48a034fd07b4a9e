from contextlib import AbstractAsyncContextManager
from typing import Annotated, Any

from msgspec import Meta

from agents.mcp.server import Server
from agents.registry import mcp_transports
from agents.translation import translatable as _


@mcp_transports.register("stdio")
class Stdio(Server, frozen=True):
    """A program that Parley starts, as its own user."""

    file_only = True
    max_sessions = 32

    command: Annotated[
        str, Meta(min_length=1, description=_("The program. No shell reads it."), extra={"address": True})
    ]
    args: Annotated[tuple[str, ...], Meta(description=_("Its arguments."), extra={"address": True})] = ()
    env: Annotated[
        dict[str, str], Meta(description=_("Its environment, besides PATH, HOME and the like."), extra={"secret": True})
    ] = {}

    def transport(self) -> AbstractAsyncContextManager[Any]:
        from mcp import StdioServerParameters, stdio_client

        return stdio_client(StdioServerParameters(command=self.command, args=list(self.args), env=self.env))
