import asyncio
from typing import Any
from uuid import uuid4
from weakref import WeakValueDictionary

from channels.layers import BaseChannelLayer

Event = dict[str, Any]


class LocalLayer(BaseChannelLayer):  # type: ignore[misc]
    """The channel layer of a single process.

    Channels' own scans every channel on each send and receive, copies each message, and drops what passes 100.
    """

    extensions = ["groups"]

    def __init__(self) -> None:
        super().__init__()
        # A queue lives for as long as a group or a receiver holds it, so nothing has to expire.
        self._queues: WeakValueDictionary[str, asyncio.Queue[Event]] = WeakValueDictionary()
        self._groups: dict[str, dict[str, asyncio.Queue[Event]]] = {}

    async def new_channel(self, prefix: str = "specific") -> str:
        return f"{prefix}.{uuid4().hex}"

    async def send(self, channel: str, message: Event) -> None:
        self._queue(channel).put_nowait(message)

    async def receive(self, channel: str) -> Event:
        return await self._queue(channel).get()

    async def group_add(self, group: str, channel: str) -> None:
        self._groups.setdefault(group, {})[channel] = self._queue(channel)

    async def group_discard(self, group: str, channel: str) -> None:
        members = self._groups.get(group, {})
        members.pop(channel, None)
        if not members:
            self._groups.pop(group, None)

    async def group_send(self, group: str, message: Event) -> None:
        for queue in self._groups.get(group, {}).values():
            queue.put_nowait(message)

    async def relay(self) -> None:
        """Exchange events with the other nodes, until the link to them is lost."""

    async def sent(self) -> None:
        """Wait until the other nodes have been sent every event so far."""

    def _queue(self, channel: str) -> asyncio.Queue[Event]:
        return self._queues.get(channel) or self._queues.setdefault(channel, asyncio.Queue())
