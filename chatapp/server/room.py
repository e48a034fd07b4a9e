"""Room for large request bodies. Each is on the disk, and perhaps in memory, until its request has been answered."""

from collections import Counter
from typing import ClassVar

MAX_ANNOUNCED = 160_000_000
"""For one session or API key: three of the largest files, which is as many as the page sends at once."""
MAX_RECEIVED = 1_000_000_000
"""For everyone. It counts only what has arrived, since anyone can announce anything."""


class Share:
    """One request's."""

    _announced_by: ClassVar[Counter[bytes]] = Counter()
    _received_by_all = 0

    def __init__(self, client: bytes) -> None:
        self._client, self._announced, self._received = client, 0, 0

    def resize(self, announced: int, received: int) -> bool:
        """Whether that fits."""
        self._announced_by[self._client] += announced - self._announced
        Share._received_by_all += received - self._received
        self._announced, self._received = announced, received
        if not self._announced_by[self._client]:
            del self._announced_by[self._client]
        return self._announced_by[self._client] <= MAX_ANNOUNCED and self._received_by_all <= MAX_RECEIVED

    def release(self) -> None:
        self.resize(0, 0)
