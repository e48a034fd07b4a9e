import asyncio
import logging
import signal
import time
from collections.abc import Callable
from functools import partial
from typing import Any
from weakref import WeakSet

from daphne import http_protocol, ws_protocol
from daphne import server as daphne
from daphne.endpoints import build_endpoint_description_strings

from chatapp.asgi import application
from chatapp.runs import node, supervisor
from chatapp.server.inbox import Inbox
from chatapp.server.request import SLICE, Request
from chatapp.server.socket import Socket

BACKLOG = 1024

logger = logging.getLogger(__name__)


class Server(daphne.Server):  # type: ignore[misc]
    """On SIGTERM it gives replies and requests `drain` seconds to finish. Ctrl-C or a second signal gives them none."""

    def __init__(self, host: str, port: int, drain: float, on_listening: Callable[[int], None]) -> None:
        (endpoint,) = build_endpoint_description_strings(host=host, port=port)
        super().__init__(
            application,
            endpoints=[f"{endpoint}:backlog={BACKLOG}"],
            signal_handlers=False,
            request_buffer_size=SLICE,
            # `Socket` limits what arrives. Autobahn would apply these to a snapshot too.
            websocket_max_message_size=0,
            websocket_max_frame_size=0,
        )
        self._drain, self._on_listening = drain, on_listening
        self._leaving: asyncio.Task[None] | None = None
        self.channels: WeakSet[Any] = WeakSet()
        self.failure = ""

    def run(self) -> None:
        http_protocol.WebRequest = Request  # Daphne's factory names the class, and offers no other way in.
        ws_protocol.WebSocketFactory.protocol = Socket
        super().run()

    def create_application(self, protocol: Any, scope: dict[str, Any]) -> Inbox:
        inbox, scope["asgi"] = Inbox(), {"version": "3.0"}
        instance = self.application(scope, inbox.get, partial(self.handle_reply, protocol))
        self.connections[protocol]["application_instance"] = asyncio.ensure_future(instance)
        return inbox

    async def handle_reply(self, protocol: Any, message: dict[str, Any]) -> None:
        await super().handle_reply(protocol, message)
        if message.get("more_body") and isinstance(protocol, Request):
            await protocol.drained()

    def listen_success(self, port: Any) -> None:
        self._port, loop = port, daphne.reactor._asyncioEventloop
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda number, _: loop.call_soon_threadsafe(self._signalled, number))
        self._on_listening(port.getHost().port)

    def listen_error(self, failure: Any) -> None:
        self.failure = failure.getErrorMessage()
        self.stop()

    def _signalled(self, number: int) -> None:
        if self._leaving or number == signal.SIGINT:
            self._drain = 0
        self._leaving = self._leaving or asyncio.create_task(self._leave())

    async def _leave(self) -> None:
        """With the port closed, a proxy turns to another node even for a POST, and a new process can take it."""
        node.draining.set()
        self._port.stopListening()
        if self._drain:
            logger.info("Taking no new work. What is under way has %g s to finish.", self._drain)
        began = time.monotonic()
        try:
            while time.monotonic() < began + self._drain:
                await asyncio.sleep(0.1)
                await supervisor.release_sockets()
                if not self._close_idle() and not supervisor.is_writing():
                    break
            await supervisor.shut_down()
        finally:
            self.stop()

    def _close_idle(self) -> bool:
        """Whether any connection is still open."""
        channels = [channel for channel in self.channels if not channel.transport.disconnected]
        for channel in channels:
            if not channel.requests:
                channel.loseConnection()
        return bool(channels) or any("disconnected" not in details for details in self.connections.values())
