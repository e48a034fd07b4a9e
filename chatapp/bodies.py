"""The bodies of one person's requests that a node has in memory at once."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

from django.http import HttpRequest

MAX_BYTES = 160_000_000
"""Three of the largest files, which is as many as the page sends at once."""
UPLOAD = 4_000_000
"""The least that an upload counts for, since it has a thread too."""

_held: Counter[int] = Counter()
_lock = Lock()


def size(request: HttpRequest) -> int:
    return int(request.headers.get("Content-Length") or 0)


@contextmanager
def room(user_id: int, needed: int) -> Iterator[bool]:
    """Whether there is any, for a body that has yet to be read."""
    with _lock:
        taken = needed if (fits := _held[user_id] + needed <= MAX_BYTES) else 0
        _held[user_id] += taken
    try:
        yield fits
    finally:
        with _lock:
            _held[user_id] -= taken
