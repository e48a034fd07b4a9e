"""An event loop on a thread of its own.

Semantic Kernel calls a plain plugin function in line, and builds objects for each message and token. Neither may
hold up the server's loop.
"""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from concurrent.futures import Future
from contextlib import aclosing, asynccontextmanager
from threading import Thread
from typing import Any

from agents.parts import Update
from agents.pipeline import Stream
from agents.resources import kept

CLOSE_SECONDS = 2


async def run[T](work: Coroutine[Any, Any, T]) -> T:
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, await kept(__name__, _loop)))


async def stream(updates: Stream) -> Stream:
    here, queue = asyncio.get_running_loop(), asyncio.Queue[Update | None]()

    async def pump() -> None:
        async with aclosing(updates):
            async for update in updates:
                here.call_soon_threadsafe(queue.put_nowait, update)

    pumping = asyncio.create_task(run(pump()))
    pumping.add_done_callback(lambda _: queue.put_nowait(None))
    try:
        while (update := await queue.get()) is not None:
            yield update
        await pumping
    finally:
        pumping.cancel()


@asynccontextmanager
async def _loop() -> AsyncIterator[asyncio.AbstractEventLoop]:
    started, ended = Future[asyncio.AbstractEventLoop](), Future[None]()

    async def serve() -> None:
        started.set_result(asyncio.get_running_loop())
        await asyncio.wrap_future(ended)

    (thread := Thread(target=asyncio.run, args=[serve()], name="kernels", daemon=True)).start()
    try:
        yield await asyncio.wrap_future(started)
    finally:
        ended.set_result(None)
        await asyncio.to_thread(thread.join, CLOSE_SECONDS)
