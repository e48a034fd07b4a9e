"""Tools from servers that speak the Model Context Protocol. Its SDK is loaded on first use, off the event loop."""

from agents.mcp.server import Listed, Server, ServerError
from agents.mcp.transports.http import Http
from agents.mcp.transports.stdio import Stdio

__all__ = ["Http", "Listed", "Server", "ServerError", "Stdio"]
