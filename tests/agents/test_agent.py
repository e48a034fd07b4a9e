import asyncio
from contextlib import aclosing

import pytest

from agents import Agent, Image, Message, Text
from agents.components import Provider


class Echo:
    """A connector that keeps its requests, and notes when it is closed."""

    def __init__(self, log=None):
        self.requests, self.log = [], [] if log is None else log

    async def __call__(self, request):
        self.requests.append(request)
        try:
            yield Text("You said: ")
            yield Text(request.messages[-1].text)
        finally:
            self.log.append("connector closed")


def noting(name, log):
    async def layer(request, call_next):
        log.append(f"enter {name}")
        async for update in call_next(request):
            yield update
        log.append(f"leave {name}")

    return layer


def history_of(*messages):
    return messages


async def test_a_reply_that_is_not_streamed_is_the_folded_stream():
    agent = Agent(connector=Echo(), model="m", name="ann")
    assert [update async for update in agent.stream("hi")] == [Text("You said: "), Text("hi")]
    assert str(await agent.run("hi")) == "ann: You said: hi"


async def test_middleware_enters_in_order_and_leaves_in_reverse_with_agent_layers_outside():
    log = []
    agent = Agent(connector=Echo(log), model="m").with_chat_middleware(noting("c", log))
    await agent.with_middleware(noting("a", log), noting("b", log)).run("hi")
    assert log == ["enter a", "enter b", "enter c", "connector closed", "leave c", "leave b", "leave a"]


async def test_adding_middleware_leaves_the_old_agent_as_it_was():
    log, agent = [], Agent(connector=Echo(), model="m")
    agent.with_middleware(noting("a", log)).with_chat_middleware(noting("b", log))
    await agent.run("hi")
    assert log == []


@pytest.mark.parametrize("add", [Agent.with_middleware, Agent.with_chat_middleware])
async def test_middleware_changes_input_and_output_or_answers_by_itself_at_either_level(add):
    async def shout(request, call_next):
        async for update in call_next(request.replace(messages=(Message.user("changed"),))):
            yield Text(update.text.upper())

    async def canned(request, call_next):
        yield Text("From the cache.")

    agent = Agent(connector=(echo := Echo()), model="m")
    assert (await add(agent, canned).run("hi")).text == "From the cache."
    assert echo.requests == []
    assert (await add(agent, shout).run("hi")).text == "YOU SAID: CHANGED"


async def test_closing_the_stream_closes_the_connector_through_middleware_that_does_not():
    log = []
    agent = Agent(connector=Echo(log), model="m", middleware=[noting("a", [])], chat_middleware=[noting("b", [])])
    async with aclosing(agent.stream("hi")) as stream:
        await anext(stream)
    assert log == ["connector closed"]


async def test_a_middlewares_exception_fails_the_run_and_closes_the_connector():
    async def broken(request, call_next):
        async for update in call_next(request):
            yield update
            raise RuntimeError("broken")

    with pytest.raises(RuntimeError, match="broken"):
        await Agent(connector=(echo := Echo()), model="m", chat_middleware=[broken]).run("hi")
    assert echo.log == ["connector closed"]


async def test_history_loads_first_and_providers_follow_in_order_and_hear_of_success_in_reverse():
    log = []

    class Note(Provider, frozen=True):
        text: str

        async def provide(self, request):
            log.append((self.text, len(request.messages), request.instructions))
            return request.instruct(self.text)

        async def observe(self, request, reply):
            log.append((self.text, str(reply)))

    agent = Agent(connector=(echo := Echo()), model="m", name="ann", providers=[Note("one"), Note("two")])
    await agent.run("now", history=history_of(Message.user("before"), Message("ann", (Text("yes"),))))
    assert log == [("one", 3, ""), ("two", 3, "one"), ("two", "ann: You said: now"), ("one", "ann: You said: now")]
    assert echo.requests[0].instructions == "one\n\ntwo"
    assert agent.instructions == ""


async def test_chat_middleware_that_a_provider_adds_lasts_for_that_run_only():
    log = []

    class Adds(Provider, frozen=True):
        async def provide(self, request):
            return request.replace(chat_middleware=(*request.chat_middleware, noting("added", log)))

    agent = Agent(connector=Echo(), model="m", providers=[Adds()])
    await asyncio.gather(agent.run("one"), agent.run("two"))
    assert log.count("enter added") == 2


async def test_the_oldest_whole_turns_are_left_out_of_a_full_window_and_the_reply_says_how_many():
    earlier = [m for n in range(10) for m in (Message.user(f"q{n}" + "." * 298), Message("ann", (Text("a" * 300),)))]
    agent = Agent(connector=(echo := Echo()), model="m", name="ann", context_tokens=1000)
    reply = await agent.run("now", history=history_of(*earlier))
    assert [message.text[:2] for message in echo.requests[0].messages] == ["q8", "aa", "q9", "aa", "no"]
    assert reply.metadata["window"]["omitted"] == 16


async def test_an_image_that_the_model_cannot_see_takes_no_room():
    earlier = [Message.user(Image("https://example.com/a.png"), "Look"), Message("ann", (Text("Nice"),))]
    reply = await Agent(connector=Echo(), model="m", context_tokens=1000).run("now", history=history_of(*earlier))
    assert reply.metadata["window"]["omitted"] == 0
