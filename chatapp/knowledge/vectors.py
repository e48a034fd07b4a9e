"""Embeddings as they are stored: of length 1, and in two bytes for each number."""

import asyncio
import math
import struct
from collections.abc import Sequence
from itertools import batched

from agents import BackendError, Cause, Request
from agents.components import Connector
from agents.embedding import MAX_TEXTS, embed
from agents.updates import SideUsage


async def of(
    request: Request, connector: Connector, model: str, texts: Sequence[str]
) -> tuple[list[bytes], list[SideUsage]]:
    rows, used = await embed(request, connector, model, texts)
    return await asyncio.to_thread(lambda: list(map(_packed, rows))), used


def portions[T](items: Sequence[T]) -> list[Sequence[T]]:
    """Each as many as one call takes."""
    return list(batched(items, MAX_TEXTS, strict=False))


def _packed(row: list[float]) -> bytes:
    if not math.isfinite(length := math.hypot(*row) or 1):
        raise BackendError(Cause.UNREADABLE, "A vector holds something that is no number.")
    return struct.pack(f"<{len(row)}e", *[value / length for value in row])
