import asyncio
from contextlib import aclosing

import pytest
from msgspec.structs import replace

from agents import Agent, BackendError, Message, Text, Tool
from agents.components import Provider
from tests.model_service import Gate, calling, error


def noting(name, log):
    async def layer(request, call_next):
        log.append(f"enter {name}")
        async for update in call_next(request):
            yield update
        log.append(f"leave {name}")

    return layer


def echo(text: str) -> str:
    return text


class Note(Provider, frozen=True):
    text: str
    log: object

    async def provide(self, request):
        self.log.append((self.text, [message.text for message in request.messages]))
        return request.replace(messages=(*request.messages, Message.user(self.text)))

    async def observe(self, request, reply):
        self.log.append((self.text, str(reply)))


@pytest.mark.parametrize("streamed", [True, False])
async def test_19_middleware_enters_in_declared_order_and_leaves_in_reverse(new_agent, streamed):
    log = []
    agent = new_agent(
        chat_middleware=[noting("c", log), noting("d", log)], middleware=[noting("a", log), noting("b", log)]
    )
    if streamed:
        async for update in agent.stream("Hi"):
            assert log == ["enter a", "enter b", "enter c", "enter d"], update
    else:
        await agent.run("Hi")
    assert log == [*(f"enter {name}" for name in "abcd"), *(f"leave {name}" for name in "dcba")]


async def test_19_stopping_closes_every_layer_and_the_connection(new_agent, model):
    model.will("One", Gate())
    async with aclosing(
        new_agent(middleware=[noting("a", [])], chat_middleware=[noting("b", [])]).stream("Hi")
    ) as stream:
        await anext(stream)
    assert await asyncio.to_thread(model.calls[0].hung_up.wait, 10)


async def test_20_agent_middleware_runs_per_run_chat_per_model_call_and_function_per_tool_call(new_agent, model):
    log = []
    model.will(*(calling("echo", {"text": "x"}, id=f"c{index}", index=index) for index in range(3)))
    agent = new_agent(tools=[echo]).with_middleware(noting("agent", log)).with_chat_middleware(noting("chat", log))
    await agent.with_function_middleware(noting("function", log)).run("Hi")
    assert [log.count(f"enter {level}") for level in ("agent", "chat", "function")] == [1, 2, 3]


LEVELS = [Agent.with_middleware, Agent.with_chat_middleware, Agent.with_function_middleware]


async def heard_and_said(agent, add, layer, model):
    """What the thing inside the layer was given, and what came out of the layer."""
    heard = []

    async def repeat(text: str) -> str:
        heard.append(text)
        return "Hello there."

    if add is not Agent.with_function_middleware:
        reply = await add(agent, layer).run("Hi")
        return [call.messages[0][1] for call in model.calls], reply.text
    model.will(calling("repeat", {"text": "Hi"}))
    await add(replace(agent, tools=[repeat]), layer).run("Go")
    return heard, model.calls[1].results[0]


@pytest.mark.parametrize("add", LEVELS)
async def test_21_middleware_can_change_input_and_output_the_same_way_at_each_level(new_agent, model, add):
    async def change(request, call_next):
        call = request.call and replace(request.call, arguments='{"text": "Changed"}')
        async for update in call_next(request.replace(messages=(Message.user("Changed"),), call=call)):
            yield Text(update.text.upper()) if isinstance(update, Text) else update

    assert await heard_and_said(new_agent(), add, change, model) == (["Changed"], "HELLO THERE.")


@pytest.mark.parametrize("add", LEVELS)
async def test_21_middleware_can_answer_without_calling_anything_inside_it(new_agent, model, add):
    async def canned(request, call_next):
        yield Text("From the cache.")

    assert await heard_and_said(new_agent(), add, canned, model) == ([], "From the cache.")


@pytest.mark.parametrize("add", LEVELS)
async def test_21_a_middlewares_exception_fails_the_run_at_each_level(new_agent, model, add):
    async def broken(request, call_next):
        async for update in call_next(request):
            yield update
            raise RuntimeError("broken")

    with pytest.raises(RuntimeError, match="broken"):
        await heard_and_said(new_agent(), add, broken, model)


@pytest.mark.parametrize("add", LEVELS)
async def test_22_adding_middleware_gives_a_new_agent_and_leaves_the_old_one_as_it_was(new_agent, model, add):
    log, old = [], new_agent(tools=[echo])
    new = add(old, noting("added", log))
    for agent, is_new in ((old, False), (new, True)):
        model.will(calling("echo", {"text": "x"}))
        await agent.run("Hi")
        assert bool(log) == is_new


async def test_23_history_loads_first_and_providers_follow_in_order_and_see_earlier_additions(new_agent):
    log, history = [], [Message.user("before"), Message("ann", (Text("yes"),))]
    await new_agent(providers=[Note("one", log), Note("two", log)]).run("now", history=history)
    assert log[:2] == [("one", ["before", "yes", "now"]), ("two", ["before", "yes", "now", "one"])]


async def test_23_injected_context_is_not_stored_as_conversation(new_agent, model):
    reply = await new_agent(providers=[Note("injected", [])]).run("Hi")
    assert "injected" in model.calls[0].messages[0][1]
    assert b"injected" not in reply.to_json()


async def test_24_instructions_tools_and_middleware_added_by_a_provider_last_for_that_run_only(new_agent, model):
    log = []

    class Sometimes(Provider, frozen=True):
        async def provide(self, request):
            if request.messages[-1].text != "Equip":
                return request
            return request.instruct("Added.").replace(
                tools=(*request.tools, Tool.of(echo)),
                chat_middleware=(*request.chat_middleware, noting("chat", log)),
                function_middleware=(*request.function_middleware, noting("function", log)),
            )

    agent = new_agent(providers=[Sometimes()])
    model.will(calling("echo", {"text": "x"}))
    await agent.run("Equip")
    assert (model.calls[0].messages[0], model.calls[0].tools) == (("system", "Added."), ["echo"])
    assert (log.count("enter chat"), log.count("enter function")) == (2, 1)
    log.clear()
    await agent.run("Hi")
    assert (model.calls[2].messages, model.calls[2].tools, log) == ([("user", "Hi")], [], [])


@pytest.mark.parametrize("add", LEVELS[:2])
async def test_25_a_provider_can_also_be_used_as_agent_or_chat_middleware(new_agent, model, add):
    await add(new_agent(), Note("noted", log := [])).run("Hi")
    assert model.calls[0].messages == [("user", "Hi\n\nnoted")]
    assert log == [("noted", ["Hi"]), ("noted", "ann: Hello there.")]


async def test_26_providers_are_told_of_new_messages_after_success_in_reverse_order(new_agent, model):
    log = []
    agent = new_agent(providers=[Note("one", log), Note("two", log)])
    await agent.run("Hi")
    assert log[2:] == [("two", "ann: Hello there."), ("one", "ann: Hello there.")]
    log.clear()
    model.will(error(400, "No."))
    with pytest.raises(BackendError):
        await agent.run("Hi")
    assert log == [("one", ["Hi"]), ("two", ["Hi", "one"])]
