"""Several streams as one."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing

from agents.errors import RunError
from agents.parts import Update
from agents.pipeline import Stream
from agents.updates import Remember


async def together(streams: Sequence[Stream]) -> AsyncGenerator[tuple[int, Update]]:
    """Each update as it comes, with the index of its stream.

    One of several that fails does not end the others: its reply gets an `error` in its metadata. If all
    fail, the first failure is raised.
    """
    if len(streams) == 1:
        async with aclosing(streams[0]) as stream:
            async for update in stream:
                yield 0, update
        return
    arrivals: asyncio.Queue[tuple[int, Update] | asyncio.Task[None]] = asyncio.Queue()
    failures: list[RunError] = []

    async def read(index: int) -> None:
        try:
            async with aclosing(streams[index]) as stream:
                async for update in stream:
                    arrivals.put_nowait((index, update))
        except RunError as error:
            failures.append(error)
            arrivals.put_nowait((index, Remember("error", {"explanation": error.explanation, "detail": error.detail})))

    readers = {asyncio.create_task(read(index)) for index in range(len(streams))}
    for reader in readers:
        reader.add_done_callback(arrivals.put_nowait)
    try:
        while readers:
            if isinstance(arrival := await arrivals.get(), tuple):
                yield arrival
            else:
                readers.remove(arrival)
                arrival.result()
    finally:
        for reader in readers:
            reader.cancel()
        await asyncio.gather(*readers, return_exceptions=True)
    if len(failures) == len(streams):
        raise failures[0]
