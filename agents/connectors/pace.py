"""Reading many streams at once. Each read wakes the whole pipeline, whether it brings one token or ten."""

import asyncio
import math
from collections.abc import Iterator
from contextlib import contextmanager

FEW = 25
STEP, STREAMS_PER_STEP = 0.05, 100
BACKLOG = 8192
"""A read of this many bytes may have left more behind."""

_open: set[object] = set()


@contextmanager
def counted(stream: object) -> Iterator[None]:
    _open.add(stream)
    try:
        yield
    finally:
        _open.discard(stream)


async def let_gather(last_read: int) -> None:
    """With more than a few streams open, wait for the moment at which they all read what has arrived."""
    if len(_open) > FEW and last_read < BACKLOG:
        interval = STEP * math.ceil(len(_open) / STREAMS_PER_STEP)
        await asyncio.sleep(interval - asyncio.get_running_loop().time() % interval)
