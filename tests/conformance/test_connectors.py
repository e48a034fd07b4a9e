"""Each runs over every connector. Line 18, and 13 for its messages, are with the tests of Semantic Kernel."""

import json

import pytest

from agents import BackendError, Image, Message, Native, Part, Text, Thought, ToolCall, ToolResult, fold
from tests.apis import anthropic, chat, event, gemini, ollama, responses
from tests.backends import said
from tests.model_service import Raw, calling

PIXELS = Image(data=b"abc", media_type="image/png", name="dot.png")
INLINE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,YWJj"}}


async def test_08_the_readers_own_text_goes_out_as_assistant(any_agent, model):
    await any_agent().run("Hi", said("ann", Thought("hm"), "Hello."), "Well?")
    assert model.calls[0].heard == [("user", "Hi"), ("assistant", "Hello."), ("user", "Well?")]


async def test_09_anyone_elses_goes_out_as_user_and_keeps_its_speakers_name(any_agent, model):
    await any_agent().run(Message.user("Hi", name="Zoë Q"), said("bob", Thought("secret"), "Hello."))
    assert model.calls[0].heard == [("user", text) for text in ("[Zoë Q]", "Hi", "[bob]", "Hello.")]
    assert "secret" not in str(model.calls[0].body)


async def test_10_system_text_stays_system(any_agent, model):
    await any_agent(instructions="Be brief.").run("Hi", said("ann", "Be kind.", role="system"))
    assert model.calls[0].heard == [("system", "Be brief."), ("system", "Be kind."), ("user", "Hi")]


async def test_11_an_image_goes_out_as_its_url_else_as_a_data_uri_with_its_media_type(new_agent, model):
    linked = Image("https://example.com/a.jpg?size=2", data=b"ignored")
    await new_agent(vision=True).run(Message.user(linked, PIXELS))
    assert model.calls[0].messages == [("user", [{"type": "image_url", "image_url": {"url": linked.url}}, INLINE])]
    assert linked.media_type == "image/jpeg"


async def test_11_a_backend_that_needs_bytes_gets_none_from_a_private_address(any_agent, model, backend):
    reply = await any_agent().run(Message.user(Image(url := f"{model.url}/models", name="dot")))
    (call,) = model.calls
    if backend.api in (gemini, ollama):
        assert call.heard == [("user", "[An image that you cannot see: dot]")]
        assert "not on the public internet" in reply.metadata["notices"][0]
    else:
        assert call.heard == [("image", url)]


def test_11_an_image_with_neither_is_refused():
    with pytest.raises(ValueError, match="needs a url, or data"):
        Image(media_type="image/png")


async def test_12_text_and_images_in_one_message_become_one_native_message_in_order(any_agent, model, backend):
    await any_agent().run(Message.user("This", PIXELS, "or not?"))
    expected = [("user", "This"), ("image", "YWJj"), ("user", "or not?")]
    (call,) = model.calls
    assert call.heard == (sorted(expected, key=lambda pair: pair[0] == "image") if backend.api is ollama else expected)
    assert len(call.body.get("messages") or call.body.get("input") or call.body["contents"]) == 1


async def test_13_content_in_the_backends_own_form_passes_through_unchanged(any_agent, model, backend):
    name, value = {
        chat: ("openai-chat", {"type": "file", "file": {"file_id": "f1"}}),
        responses: ("openai-responses", {"type": "input_file", "file_id": "f1"}),
        anthropic: ("anthropic", {"type": "document", "source": {"type": "file", "file_id": "f1"}}),
        gemini: ("gemini", {"fileData": {"fileUri": "files/f1"}}),
        ollama: ("ollama", {"images": ["YWJj"]}),
    }[backend.api]
    if backend.use == "semantic-kernel":
        name, value = backend.use, {"content_type": "text", "text": "f1"}
    await any_agent().run(Message.from_json(Message.user("See", Native(name, value)).to_json()))
    assert json.dumps(value)[1:-1].replace("content_type", "type") in json.dumps(model.calls[0].body)


class Song(Part, frozen=True): ...


@pytest.mark.parametrize(
    ("part", "problem"),
    [
        (Song(), "carries text, images and tool calls, not Song"),
        (Native("other", {"a": 1}), "not the content of other"),
        (Image(data=b"abc", media_type="image/tiff"), "takes image/png, .* not image/tiff"),
    ],
)
async def test_14_content_that_a_connector_cannot_carry_fails_before_the_request(any_agent, model, part, problem):
    with pytest.raises(BackendError, match=problem):
        await any_agent().run(Message.user(part))
    assert model.calls == []


async def test_15_an_agents_own_earlier_images_replay(any_agent, model):
    await any_agent().run("Draw", said("ann", "Here.", PIXELS), "Bigger")
    assert model.calls[0].heard[1:3] == [("assistant", "Here."), ("assistant", "[An image, shown below: dot.png]")]
    assert set(model.calls[0].heard[3:]) == {
        ("user", "[The images named above:]"),
        ("image", "YWJj"),
        ("user", "Bigger"),
    }


async def test_15_an_agents_own_tool_calls_and_results_replay(any_agent, model):
    earlier = said("ann", ToolCall("c1", "add", '{"a": 1}', "claimed"), ToolResult("c1", "2"), "It is 2.")
    await any_agent().run("Add", Message.from_json(earlier.to_json()), "Thanks")
    assert model.calls[0].heard[1:4] == [("call", ("add", {"a": 1})), ("tool", "2"), ("assistant", "It is 2.")]


async def test_16_a_reply_of_one_item_or_many_keeps_every_item_and_carries_the_agents_name(any_agent, model, backend):
    draws = backend.api in (chat, responses, gemini) and backend.use != "semantic-kernel"
    model.will("One.")
    model.will({"reasoning": "hm"}, "First", *[{"images": [INLINE]}, {"images": [INLINE]}, "Last"] * draws)
    replies = [await any_agent().run("Hi"), await any_agent().run("Hi")]
    image = Image(data=b"abc", media_type="image/png")
    assert [(reply.name, [part for part in reply.parts if not isinstance(part, Native)]) for reply in replies] == [
        ("ann", [Text("One.")]),
        ("ann", [Thought("hm"), Text("First"), *[image, image, Text("Last")] * draws]),
    ]


async def test_17_folded_updates_equal_the_reply_that_was_not_streamed(any_agent, model):
    agent, empty = any_agent(run_tools=False), Message("ann")
    model.will({"reasoning": "h"}, {"reasoning": "m"}, "Let ", "me see.", calling("add", {"a": 1}))
    model.will({"reasoning": "hm"}, "Let me see.", calling("add", {"a": 1}))
    streamed = fold(empty, [update async for update in agent.stream("Hi", reply=empty)])
    assert streamed == await agent.run("Hi", reply=empty)
    assert (streamed.text, len(streamed.calls)) == ("Let me see.", 1)


async def test_17_a_second_choice_is_refused(any_agent, model, backend):
    second = {chat: {"choices": [{"index": 1, "delta": {"content": "Or"}}]}, gemini: {"candidates": [{"index": 1}]}}
    if backend.api in second:  # The other APIs have no choices.
        model.will(Raw(200, [event(second[backend.api])], "text/event-stream"))
        with pytest.raises(BackendError, match="second choice"):
            await any_agent().run("Hi")
    else:
        await any_agent().run("Hi")
        assert "n" not in model.calls[0].body
