"""The websocket of one page. It follows one conversation."""

import asyncio
import secrets
from collections import Counter
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from channels.consumer import get_handler_name
from channels.exceptions import StopConsumer
from channels.generic.websocket import AsyncWebsocketConsumer
from channels.layers import get_channel_layer
from django.conf import settings
from django.http.request import split_domain_port, validate_host

from chatapp import database
from chatapp.accounts.credentials import Credentials, still_valid
from chatapp.runs import allowance, commands, groups, protocol
from chatapp.runs.protocol import Follow, Receipt

RECEIPT_EVERY = 256 * 1024
MAX_UNREAD = 32 * 1024 * 1024
"""In all of a person's pages."""
MAX_PAGES = 100
"""Of one person. Any more have to poll."""

Source = Callable[[], Awaitable[dict[str, Any]]]

connected: dict[ChatSocket, Credentials] = {}
_pages: Counter[int] = Counter()
_unread: Counter[int] = Counter()


class ChatSocket(AsyncWebsocketConsumer):  # type: ignore[misc]
    following = ""
    """The group of its conversation."""
    _is_counted, _unread = False, 0
    _receipt: tuple[str, int] | None = None

    async def __call__(self, scope: dict[str, Any], receive: Source, send: object) -> None:
        """Channels would make a task for each event, and hop to a thread to tidy connections that we don't use."""
        self.scope, self.base_send, self.channel_layer = scope, send, get_channel_layer()
        self.channel_name, self._turn = await self.channel_layer.new_channel(), asyncio.Lock()
        try:
            async with asyncio.TaskGroup() as sources:
                sources.create_task(self._handle(receive))
                sources.create_task(self._handle(partial(self.channel_layer.receive, self.channel_name)))
        except* StopConsumer:
            pass
        finally:
            if self._is_counted:  # Only now has Daphne let go of what it had buffered.
                _pages[self.user.pk] -= 1
                _unread[self.user.pk] -= self._unread
            await self._leave()

    async def _handle(self, source: Source) -> None:
        while True:
            message = await source()
            async with self._turn:  # The answer to a command goes out before the events that follow from it.
                await getattr(self, get_handler_name(message))(message)
            if message["type"] == "websocket.receive":
                await asyncio.sleep(0)  # A page that sends without a pause must not have the loop to itself.

    async def connect(self) -> None:
        self.user = user = self.scope["user"]
        is_ours = self.scope["path"] == "/socket" and user.is_authenticated and _is_our_page(self.scope)
        if not is_ours or _pages[user.pk] >= MAX_PAGES or allowance.refusal(user.pk):
            await self.close()
            return
        _pages[user.pk] += 1
        self._is_counted, connected[self] = True, Credentials.of(user, self.scope["session"].session_key)
        await self.channel_layer.group_add(groups.of_user(user.pk), self.channel_name)
        await self.accept()

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        if self not in connected:
            return
        data = text_data or bytes_data or ""
        if refusal := allowance.refusal(self.user.pk, len(data)):
            await self._send(refusal.to_json())
            await self.hang_up()
        elif isinstance(command := protocol.decode(data), Receipt):
            self._confirm(command.token)
        else:
            if isinstance(command, Follow):  # Joining before the snapshot is read, so no event falls between the two.
                await self._follow(groups.of_conversation(self.user.pk, command.conversation))
            await self._send((await commands.execute(self.user, command)).to_json())

    async def event(self, message: dict[str, Any]) -> None:
        if message["group"] == self.following:
            await self._send(message["frame"])

    async def news(self, message: dict[str, Any]) -> None:
        if message["but"] != self.following:
            await self._send(message["frame"])

    async def recheck(self, message: dict[str, Any]) -> None:
        if self in connected and not await database.read(still_valid, [connected[self]]):
            await self.hang_up()

    async def release(self) -> None:
        """Hang up after the events that are waiting."""
        await self.channel_layer.send(self.channel_name, {"type": "hang_up"})

    async def hang_up(self, message: object = None) -> None:
        if self in connected:
            await self._leave()
            await self.close()

    async def _follow(self, group: str) -> None:
        if group != (before := self.following):
            self.following = group
            await self.channel_layer.group_discard(before, self.channel_name)
            if group:
                await self.channel_layer.group_add(group, self.channel_name)

    async def _leave(self) -> None:
        if connected.pop(self, None):
            await self._follow("")
            await self.channel_layer.group_discard(groups.of_user(self.user.pk), self.channel_name)

    async def _send(self, frame: str) -> None:
        """Daphne buffers without bound for a page that does not read, so one far behind is dropped. It catches up."""
        if _unread[self.user.pk] > MAX_UNREAD:
            await self.hang_up()
        if self not in connected:
            return
        await self.send(frame)
        self._count_unread(len(frame))
        if self._unread > RECEIPT_EVERY and not self._receipt:
            self._receipt = (secrets.token_hex(8), self._unread)
            await self.send(Receipt(self._receipt[0]).to_json())

    def _confirm(self, token: str) -> None:
        if self._receipt and token == self._receipt[0]:
            self._count_unread(-self._receipt[1])
            self._receipt = None

    def _count_unread(self, size: int) -> None:
        self._unread += size
        _unread[self.user.pk] += size


def _is_our_page(scope: dict[str, Any]) -> bool:
    """Compares the port too, unlike Channels' validator: any other local page would be sent the same cookie."""
    headers = {name: value.decode("latin-1") for name, value in scope["headers"]}
    origin, host = headers.get(b"origin", ""), headers.get(b"host", "")
    if origin in settings.CSRF_TRUSTED_ORIGINS:
        return True
    return origin == f"http://{host}" and validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
