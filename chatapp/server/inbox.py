import asyncio
from typing import Any

Message = dict[str, Any]


class Inbox(asyncio.Queue[Message]):
    """What has arrived on a connection, and its application has yet to take."""

    def __init__(self) -> None:
        super().__init__()
        self.size = 0
        self._taken = asyncio.Event()

    async def emptied(self) -> None:
        while not self.empty():
            self._taken.clear()
            await self._taken.wait()

    def put_nowait(self, item: Message) -> None:
        super().put_nowait(item)
        self.size += _size(item)

    def get_nowait(self) -> Message:
        item = super().get_nowait()
        self.size -= _size(item)
        self._taken.set()
        return item


def _size(message: Message) -> int:
    return len(message.get("text") or message.get("bytes") or message.get("body") or "")
