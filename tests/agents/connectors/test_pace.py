import asyncio
from contextlib import aclosing

import pytest

from agents import BackendError, Cause, Text
from agents.connectors import pace
from tests.model_service import DROP, Gate, words


async def pieces(agent):
    return [update.text async for update in agent.stream("Go") if isinstance(update, Text)]


async def test_many_streams_are_read_in_batches_and_lose_no_word(model, new_agent):
    count, gate = pace.FEW + 5, Gate()
    for _ in range(count):
        model.will("w0 ", gate, *(step for word in words(1, 41) for step in (word, 0.005)))
    reading = asyncio.gather(*(pieces(new_agent()) for _ in range(count)))
    while len(model.calls) < count:
        await asyncio.sleep(0.01)
    gate.set()
    replies = await reading
    assert {"".join(reply) for reply in replies} == {"".join(words(0, 41))}
    assert sum(map(len, replies)) < count * 41 * 0.75


async def test_a_stream_that_is_stopped_no_longer_slows_the_others(model, new_agent):
    model.will("w0 ", Gate())
    async with aclosing(new_agent().stream("Go")) as stream:
        await anext(stream)
        during = len(pace._open)
    assert len(pace._open) == during - 1


async def test_words_that_arrive_while_nobody_reads_outlast_a_lost_connection(model, new_agent):
    model.will("w0 ", gate := Gate(), *words(1, 5), DROP)
    said = []

    async def read():
        async for update in new_agent().stream("Go"):
            said.append(update.text)
            if not gate.is_set():
                gate.set()
                await asyncio.sleep(0.5)

    with pytest.raises(BackendError) as failure:
        await read()
    assert ("".join(said), failure.value.cause) == ("".join(words(0, 5)), Cause.DROPPED)
