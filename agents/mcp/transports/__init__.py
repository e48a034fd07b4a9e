"""One module per way to reach an MCP server."""
