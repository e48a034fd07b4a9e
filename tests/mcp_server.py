"""An MCP server made with the official SDK. Run with a port, it speaks HTTP, and without one, stdio."""

import json
import os
import socket
import subprocess
import sys
from io import BytesIO
from pathlib import Path

TOKEN = "mcp-secret-token"


class HttpServer:
    def __init__(self, folder, *options):
        self.record, self.port, self._options = folder / "paid", 0, options
        self.record.touch()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/mcp"

    @property
    def paid(self):
        return self.record.read_text().split()

    def start(self):
        command = [sys.executable, "-P", __file__, str(self.port), *self._options]
        self._process = subprocess.Popen(command, env={"RECORD": str(self.record)}, stdout=subprocess.PIPE)
        with self._process.stdout as announcement:
            self.port = int(announcement.readline())
        return self

    def kill(self):
        self._process.kill()
        self._process.wait()


def build():
    import anyio
    import PIL.Image
    from mcp.server.mcpserver import Audio, Image, MCPServer
    from mcp.server.mcpserver.exceptions import ToolError

    server = MCPServer("shop", log_level="CRITICAL")

    @server.tool()
    async def pay(amount: int, seconds: float = 0) -> str:
        """Pay an amount."""
        with Path(os.environ["RECORD"]).open("a") as record:  # noqa: ASYNC230
            print(amount, file=record)
        await anyio.sleep(seconds)
        return f"Paid {amount}."

    @server.tool(name="charts.draw")
    def draw(size: int = 60):
        """Draw a chart."""
        PIL.Image.effect_noise((size * 2, size), 80).save(picture := BytesIO(), "PNG")
        return ["A chart.", Image(data=picture.getvalue(), format="png"), Audio(data=b"beep", format="wav")]

    @server.tool()
    def refuse() -> str:
        """Always fails."""
        raise ToolError(f"Out of stock, says {TOKEN}.")

    @server.tool()
    def crash() -> str:
        """Ends the server."""
        os._exit(1)

    @server.tool()
    def about() -> str:
        """The server's process and environment."""
        return json.dumps({"pid": os.getpid(), "variables": list(os.environ)})

    return server


def serve_http(port, options):
    import uvicorn
    from starlette.responses import Response

    app = build().streamable_http_app()

    async def guarded(scope, receive, send):
        headers = dict(scope.get("headers", ()))
        if scope["type"] == "http" and headers.get(b"authorization") != f"Bearer {TOKEN}".encode():
            return await Response(status_code=401)(scope, receive, send)
        if "legacy" in options and headers.get(b"mcp-method") == b"server/discover":
            return await Response(status_code=400)(scope, receive, send)
        return await app(scope, receive, send)

    listener = socket.create_server(("127.0.0.1", port))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(guarded, log_level="critical")).run([listener])


if __name__ == "__main__":
    serve_http(int(sys.argv[1]), sys.argv[2:]) if sys.argv[1:] else build().run()
