"""Room for large request bodies. Each is on the disk, and perhaps in memory, until its request has been answered."""

from collections import Counter
from collections.abc import Callable
from typing import ClassVar

MAX_ANNOUNCED = 160_000_000
"""For one session or API key: three of the largest files, which is as many as the page sends at once."""
MAX_RECEIVED = 1_000_000_000
"""For everyone. It counts only what has arrived, since anyone can announce anything."""


class Share:
    """One request's."""

    _announced_by: ClassVar[Counter[bytes]] = Counter()
    _received_by_all = 0

    _arriving: ClassVar[dict[Share, None]] = {}

    def __init__(self, client: bytes, crowd_out: Callable[[], None]) -> None:
        self._client, self._crowd_out, self._announced, self._received = client, crowd_out, 0, 0
        self._arriving[self] = None

    def grow(self, announced: int, received: int) -> None:
        """If everyone's room is full, the oldest that are still arriving give way, so stalling gains nothing."""
        self._resize(announced, received)
        if self._announced_by[self._client] > MAX_ANNOUNCED:
            self._give_way()
        while self._received_by_all > MAX_RECEIVED and self._arriving:
            next(iter(self._arriving))._give_way()

    def arrived(self) -> None:
        self._arriving.pop(self, None)

    def release(self) -> None:
        self.arrived()
        self._resize(0, 0)

    def _give_way(self) -> None:
        self.release()
        self._crowd_out()

    def _resize(self, announced: int, received: int) -> None:
        self._announced_by[self._client] += announced - self._announced
        Share._received_by_all += received - self._received
        self._announced, self._received = announced, received
        if not self._announced_by[self._client]:
            del self._announced_by[self._client]
