from collections.abc import Sequence
from functools import partial
from hashlib import sha256
from typing import Annotated

from msgspec import Meta

from agents.components import Approval, Lines, McpServer, Toolbox
from agents.mcp.calls import call
from agents.mcp.listings import tools_of
from agents.mcp.server import Listed
from agents.registry import tools
from agents.tool import Tool, accepted_name
from agents.translation import translatable as _
from agents.updates import Notice

_UNLISTED = Listed("This tool is unavailable at the moment.", {"type": "object", "properties": {}})


@tools.register("mcp")
class Mcp(Toolbox, frozen=True, kw_only=True):
    """Tools of an MCP server. Only those that are picked here are offered, whatever the server adds later."""

    server: Annotated[McpServer, Meta(description=_("One of those under MCP servers."))]
    names: Annotated[Lines, Meta(title=_("Tools"), description=_("Their names, one on each line."))]
    approval: Approval = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.names:
            raise ValueError("names must hold at least one of the server's tools.")

    async def tools(self) -> Sequence[Tool | Notice]:
        """A tool that cannot be had is offered as such, so that a call that is waiting fails for the right reason."""
        listed = await tools_of(self.server)
        offered = [self._tool(name, (listed or {}).get(name, _UNLISTED)) for name in self.names]
        if missing := ", ".join(name for name in self.names if name not in (listed or {})):
            reason = "could not be reached" if listed is None else "does not list them"
            return [*offered, Notice(f"Some tools were unavailable, since their MCP server {reason}: {missing}.")]
        return offered

    def _tool(self, name: str, listed: Listed) -> Tool:
        accepted = accepted_name(name)  # MCP allows more than the backends do.
        run = partial(call, self.server, name)
        target = sha256(f"{self.server!r} {name}".encode()).hexdigest()[:16]  # The repr holds no secret.
        tool = Tool(name=accepted, description=listed.description, schema=listed.schema, run=run, target=target)
        return self.configured(tool)
