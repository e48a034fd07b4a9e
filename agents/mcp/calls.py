"""One call to a server's tool, and its result as text and images."""

import base64
import logging
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import msgspec

from agents.mcp.server import Server, ServerError
from agents.mcp.sessions import session
from agents.parts import Image, Text
from agents.pipeline import Request
from agents.tool import ToolError

if TYPE_CHECKING:
    from mcp.types import CallToolResult

logger = logging.getLogger(__name__)


async def call(server: Server, name: str, arguments: dict[str, Any], request: Request) -> list[Text | Image]:
    try:
        async with session(server, request.user.id) as client:
            from mcp.shared.exceptions import ConnectionClosedError, MCPError

            try:
                result = await client.call_tool(name, arguments)
            except ConnectionClosedError:
                raise ToolError("The connection to the MCP server was lost. The call may have taken effect.") from None
            except MCPError as error:
                raise ToolError(server.without_secrets(f"The MCP server said: {error.message}")) from None
    except ServerError as error:
        logger.warning("%s %r: %s", error.explanation, server, error.detail)
        raise ToolError(f"{error.explanation} The call was not made.") from None
    content = list(_content(result, name))
    text = server.without_secrets("\n".join([item for item in content if isinstance(item, str)]))
    if result.is_error:
        raise ToolError(text or "The tool failed, and gave no reason.")
    return [Text(text), *(item for item in content if isinstance(item, Image))]


def _content(result: CallToolResult, name: str) -> Iterator[str | Image]:
    from mcp import types

    for block in result.content:
        match block.resource if isinstance(block, types.EmbeddedResource) else block:
            case types.TextContent(text=text) | types.TextResourceContents(text=text):
                yield text
            case types.ResourceLink() as link:
                yield f"[A link to {link.name}: {link.uri}]"
            case (
                types.ImageContent(data=data, mime_type=str(kind))
                | types.BlobResourceContents(blob=data, mime_type=str(kind))
            ) if data and kind.startswith("image/"):
                yield Image(data=base64.b64decode(data), media_type=kind, name=name)
            case types.BlobResourceContents(blob=data, mime_type=str(kind)) if kind.startswith("text/"):
                yield base64.b64decode(data).decode(errors="replace")
            case other:
                yield f"[Content that Parley cannot show: {getattr(other, 'mime_type', None) or block.type}]"
    if not result.content and result.structured_content is not None:
        yield msgspec.json.encode(result.structured_content).decode()
