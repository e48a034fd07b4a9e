"""Clients and processes that are costly to set up. Each is opened once, and closed when its event loop ends."""

import asyncio
import contextvars
from collections.abc import Callable, Hashable
from contextlib import AbstractAsyncContextManager
from typing import Any, TypeVar, cast

T = TypeVar("T")

_open: dict[tuple[asyncio.AbstractEventLoop, Hashable], tuple[asyncio.Future[Any], asyncio.Task[None]]] = {}


async def kept(key: Hashable, opener: Callable[[], AbstractAsyncContextManager[T]]) -> T:
    """What `opener` gave for this key. If it fails, all who wait get the error, and the next tries again."""
    loop = asyncio.get_running_loop()
    if (loop, key) not in _open:
        ready = loop.create_future()
        _open[loop, key] = ready, loop.create_task(_hold(key, opener, ready), context=contextvars.Context())
    return cast(T, await asyncio.shield(_open[loop, key][0]))


async def discard(key: Hashable, resource: object) -> None:
    """Close one that has broken, unless another caller has replaced it already."""
    if (held := _open.get((asyncio.get_running_loop(), key))) and held[0].done() and held[0].result() is resource:
        if not held[1].cancelling():
            held[1].cancel()
        await asyncio.wait([held[1]])


async def _hold(key: Hashable, opener: Callable[[], AbstractAsyncContextManager[T]], ready: asyncio.Future[T]) -> None:
    loop = asyncio.get_running_loop()
    try:
        async with opener() as resource:
            ready.set_result(resource)
            await loop.create_future()
    except Exception as error:
        if ready.done():
            raise
        ready.set_exception(error)
    finally:
        ready.cancel()
        del _open[loop, key]
