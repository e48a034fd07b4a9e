import asyncio

import pytest

from agents import BackendError, Text
from agents.middleware.timeout import Timeout
from tests.model_service import Gate


@pytest.mark.parametrize(
    ("layer", "rest", "limit"),
    [(Timeout(silence=1), [Gate()], "1 s of silence"), (Timeout(seconds=1), [0.05, "."] * 600, "1 s")],
)
async def test_a_slow_call_is_hung_up_on_and_its_words_are_kept(new_agent, model, layer, rest, limit):
    await (agent := new_agent(chat_middleware=[layer])).connector.prepare()
    model.will("One", *rest)
    stream = agent.stream("Hi")
    assert await anext(stream) == Text("One")
    with pytest.raises(BackendError, match=f"took too long.*after {limit}[.]"):
        [update async for update in stream]
    assert await asyncio.to_thread(model.calls[0].hung_up.wait, 10)


async def test_a_slow_reader_is_neither_silence_nor_cancelled(new_agent):
    async def quick(request):
        yield Text("One")
        yield Text("Two")

    heard = []
    async for update in new_agent(connector=quick, chat_middleware=[Timeout(silence=0.1)]).stream("Hi"):
        heard.append(await asyncio.sleep(0.15, update.text))
    assert heard == ["One", "Two"]
