import asyncio
from contextlib import aclosing
from dataclasses import dataclass

import pytest

from agents import Image, Message, Options, Text, ToolCall
from agents.middleware.redact import Redact
from tests.apis import CACHED, anthropic, gemini, ollama, responses
from tests.backends import BACKENDS, KEY, thought
from tests.model_service import End, Gate, calling

PIXELS = Image(data=b"abc", media_type="image/png")


@dataclass
class Point:
    x: int
    y: int = 0


def add(a: int, b: int) -> int:
    """Adds."""
    return a + b


async def test_a_reply_has_its_text_its_thought_its_model_and_its_usage(any_agent, model, backend):
    model.will({"reasoning": "Let me "}, {"reasoning": "think."}, "Grüße ", "\N{MAPLE LEAF}\n")
    reply = await any_agent(instructions="Be brief.").run(" Hi\tthere ")
    assert (reply.text, thought(reply)) == ("Grüße \N{MAPLE LEAF}\n", "Let me think.")
    assert (reply.metadata["finish"], reply.metadata["model"]) == ("stop", "large")
    usage = {"input_tokens": 11, "output_tokens": 7, "cached_tokens": 0 if backend.api is ollama else CACHED}
    assert reply.metadata["usage"].items() >= usage.items()
    (call,) = model.calls
    assert (call.heard, call.key) == ([("system", "Be brief."), ("user", " Hi\tthere ")], KEY)


async def test_words_come_as_they_are_said_and_stopping_hangs_up(any_agent, model):
    model.will("One", Gate())
    async with aclosing(any_agent().stream("Hi")) as stream:
        assert await anext(update async for update in stream if isinstance(update, Text)) == Text("One")
    assert await asyncio.to_thread(model.calls[0].hung_up.wait, 10)


async def test_a_reply_that_was_cut_off_says_so(any_agent, model):
    model.will("Some", End("length"))
    reply = await any_agent(options=Options(max_tokens=50)).run("Hi")
    assert (reply.text, reply.metadata["finish"]) == ("Some", "length")
    assert ": 50" in str(model.calls[0].body)


async def test_the_models_are_listed(backend, model):
    assert await backend.connector(model).models() == ["large", "small"]
    assert model.calls[0].key == KEY


async def test_several_calls_run_and_their_results_go_back_in_order(any_agent, model):
    first, second = calling("add", {"a": 1, "b": 2}), calling("add", {"a": 3, "b": 4}, id="call_2", index=1)
    model.will({"reasoning": "Two sums."}, "Adding.", first, second)
    model.will("3 and 7.")
    reply = await any_agent(tools=[add]).run("Add")
    calls = [("call", ("add", {"a": 1, "b": 2})), ("call", ("add", {"a": 3, "b": 4}))]
    assert model.calls[1].heard == [("user", "Add"), ("assistant", "Adding."), *calls, ("tool", "3"), ("tool", "7")]
    assert (reply.text, len(model.calls)) == ("Adding.\n\n3 and 7.", 2)


async def test_a_tools_nested_schema_reaches_the_model_whole(any_agent, model, backend):
    def draw(corners: list[Point]) -> str: ...

    await any_agent(tools=[draw]).run("Hi")
    schema = backend.api.offered(model.calls[0].body)["draw"]
    corner = schema["properties"]["corners"]["items"]
    assert (schema["$defs"]["Point"] if "$ref" in corner else corner)["required"] == ["x"]


async def test_a_call_without_arguments_has_an_empty_object(any_agent, model):
    model.will(calling("ping"))
    assert [call.arguments for call in (await any_agent(run_tools=False).run("Hi")).calls] == ["{}"]


async def test_a_tools_image_reaches_the_model(any_agent, model):
    def shoot() -> Image:
        return PIXELS

    model.will(calling("shoot"))
    await any_agent(tools=[shoot]).run("Go")
    assert model.calls[1].heard[-1] == ("image", "YWJj")


async def test_structured_output_is_asked_for_and_returned(any_agent, model, backend):
    model.will({"reasoning": "hm"}, '{"x": ', "3}")
    assert await any_agent().extract(Point, "Where?") == Point(3)
    (call,) = model.calls
    assert backend.api.schema(call.body)["required"] == ["x"]


async def test_signed_reasoning_goes_back_after_storage_to_its_own_model_alone(any_agent, model, backend):
    mark = {
        responses: "encrypted_content': '",
        anthropic: "signature",
        gemini: gemini.signature("large"),
        ollama: "Why",
    }
    model.will({"reasoning": "Why"}, calling("add", {"a": 1, "b": 2}))
    stored = Message.from_json((await any_agent(tools=[add]).run("Add")).to_json())
    await any_agent(tools=[add]).run("Add", stored, "Again")
    await any_agent(name="bob").run("Add", stored, "Again")
    expected = [False, True, True, False] if backend.api in mark else [False] * 4
    assert [mark.get(backend.api, "Why") in str(call.body) for call in model.calls] == expected
    if backend.api is not ollama:
        await any_agent(model="other").run("Add", stored, "Again")
        assert (len(model.calls), mark.get(backend.api, "Why") in str(model.calls[-1].body)) == (5, False)


async def test_signed_reasoning_does_not_carry_a_value_past_redact(any_agent, model):
    model.will({"reasoning": "Write to ann@example.com now."}, calling("add", {"a": 1, "b": 2}))
    stored = await any_agent(tools=[add]).run("Add")
    await any_agent(chat_middleware=[Redact()]).run("Add", stored, "Again")
    assert "ann@example.com" not in str(model.calls[-1].body)


@pytest.mark.parametrize("following", BACKENDS, ids=str)
async def test_a_turn_moves_to_any_other_backend_between_a_call_and_its_answer(any_agent, model, following):
    question = Message.user("Add", PIXELS)
    model.will({"reasoning": "hm"}, "Adding.", calling("add", {"a": 1, "b": 2}, id="functions.add:0"))
    begun = await any_agent(tools=[add], run_tools=False).run(question)
    moved = any_agent(connector=following.connector(model), tools=[add])
    reply = await moved.run(question, reply=Message.from_json(begun.to_json()))
    expected = [("user", "Add"), ("image", "YWJj"), ("assistant", "Adding."), ("call", ("add", {"a": 1, "b": 2}))]
    assert [call.heard for call in model.calls[1:]] == [[*expected, ("tool", "3")]]
    assert [part.state for part in reply.parts if isinstance(part, ToolCall)] == ["claimed"]


async def test_signed_reasoning_does_not_change_what_a_placeholder_stands_for(any_agent, model):
    sent = []

    def mail(to: str) -> None:
        sent.append(to)

    model.will({"reasoning": "First [EMAIL_1] now."}, calling("mail", {"to": "[EMAIL_1]"}))
    model.will(calling("mail", {"to": "[EMAIL_2]"}))
    await any_agent(tools=[mail], chat_middleware=[Redact()]).run("Mail a@example.com and b@example.com")
    assert (sent, len(model.calls)) == (["a@example.com", "b@example.com"], 3)
