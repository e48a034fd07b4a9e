"""The websocket of one page. It follows one conversation."""

import secrets
from typing import Any

from channels.consumer import get_handler_name
from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.http.request import split_domain_port, validate_host

from chatapp import database
from chatapp.accounts.credentials import Credentials, still_valid
from chatapp.runs import commands, groups, protocol
from chatapp.runs.protocol import Follow, Receipt

RECEIPT_EVERY = 256 * 1024
MAX_UNREAD = 32 * 1024 * 1024

connected: dict[ChatSocket, Credentials] = {}


class ChatSocket(AsyncWebsocketConsumer):  # type: ignore[misc]
    _following = ""
    _unread = 0
    _receipt: tuple[str, int] | None = None

    async def dispatch(self, message: dict[str, Any]) -> None:
        """Channels would hop to a thread before each event, to tidy database connections that we don't use."""
        await getattr(self, get_handler_name(message))(message)

    async def connect(self) -> None:
        self.user = self.scope["user"]
        if self.scope["path"] != "/socket" or not self.user.is_authenticated or not _is_our_page(self.scope):
            await self.close()
            return
        # Joining before any snapshot is read means that no event can fall between the two.
        await self.channel_layer.group_add(groups.of_user(self.user.pk), self.channel_name)
        connected[self] = Credentials.of(self.user, self.scope["session"].session_key)
        await self.accept()

    async def __call__(self, *args: Any) -> None:
        try:
            await super().__call__(*args)
        finally:
            await self._leave()

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        if self not in connected:
            return
        command = protocol.decode(text_data or bytes_data or "")
        if isinstance(command, Receipt):
            self._confirm(command.token)
            return
        if isinstance(command, Follow):
            self._following = command.conversation.hex
        await self._send((await commands.execute(self.user, command)).to_json())

    async def conversation_event(self, message: dict[str, Any]) -> None:
        if frame := message["frame" if message["conversation"] == self._following else "to_others"]:
            await self._send(frame)

    async def news(self, message: dict[str, Any]) -> None:
        await self._send(message["frame"])

    async def recheck(self, message: dict[str, Any]) -> None:
        if self in connected and not await database.read(still_valid, [connected[self]]):
            await self.hang_up()

    async def hang_up(self) -> None:
        await self._leave()
        await self.close()

    async def _leave(self) -> None:
        if connected.pop(self, None):
            self._following = ""
            await self.channel_layer.group_discard(groups.of_user(self.user.pk), self.channel_name)

    async def _send(self, frame: str) -> None:
        """Daphne buffers without bound for a page that does not read, so one far behind is dropped. It catches up."""
        if self._unread > MAX_UNREAD:
            await self.hang_up()
            return
        await self.send(frame)
        self._unread += len(frame)
        if self._unread > RECEIPT_EVERY and not self._receipt:
            self._receipt = (secrets.token_hex(8), self._unread)
            await self.send(Receipt(self._receipt[0]).to_json())

    def _confirm(self, token: str) -> None:
        if self._receipt and token == self._receipt[0]:
            self._unread -= self._receipt[1]
            self._receipt = None


def _is_our_page(scope: dict[str, Any]) -> bool:
    """Compares the port too, unlike Channels' validator: any other local page would be sent the same cookie."""
    headers = {name: value.decode("latin-1") for name, value in scope["headers"]}
    origin, host = headers.get(b"origin", ""), headers.get(b"host", "")
    if origin in settings.CSRF_TRUSTED_ORIGINS:
        return True
    return origin == f"http://{host}" and validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
