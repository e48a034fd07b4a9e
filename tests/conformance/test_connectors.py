import json

import pytest

from agents import BackendError, Image, Message, Part, Text, Thought, ToolCall, ToolResult, fold
from tests.model_service import Raw, calling, event

PIXELS = Image(data=b"abc", media_type="image/png", name="dot.png")
INLINE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,YWJj"}}


def said(name, *parts, role="assistant"):
    return Message(name, tuple(Text(part) if isinstance(part, str) else part for part in parts), role)


async def test_08_the_readers_own_text_goes_out_as_assistant(new_agent, model):
    await new_agent().run("Hi", said("ann", Thought("hm"), "Hello."), "Well?")
    assert model.calls[0].messages == [("user", "Hi"), ("assistant", "Hello."), ("user", "Well?")]


async def test_09_anyone_elses_goes_out_as_user_and_keeps_its_speakers_name(new_agent, model):
    await new_agent().run(Message.user("Hi", name="Zoë Q"), said("bob", Thought("secret"), "Hello."))
    assert model.calls[0].messages == [("user", "[Zoë Q]\n\nHi\n\n[bob]\n\nHello.")]


async def test_10_system_text_stays_system(new_agent, model):
    await new_agent().run(said("ann", "Be kind.", role="system"), "Hi")
    assert model.calls[0].messages == [("system", "Be kind."), ("user", "Hi")]


async def test_11_an_image_goes_out_as_its_url_else_as_a_data_uri_with_its_media_type(new_agent, model):
    linked = Image("https://example.com/a.jpg?size=2", data=b"ignored")
    await new_agent(vision=True).run(Message.user(linked, PIXELS))
    assert model.calls[0].messages == [("user", [{"type": "image_url", "image_url": {"url": linked.url}}, INLINE])]
    assert linked.media_type == "image/jpeg"


def test_11_an_image_with_neither_is_refused():
    with pytest.raises(ValueError, match="needs a url, or data"):
        Image(media_type="image/png")


async def test_12_text_and_images_in_one_message_become_one_native_message_in_order(new_agent, model):
    await new_agent(vision=True).run(Message.user("This", PIXELS, "or not?"))
    assert model.calls[0].messages == [
        ("user", [{"type": "text", "text": "This"}, INLINE, {"type": "text", "text": "or not?"}])
    ]


async def test_14_content_that_a_connector_cannot_carry_fails_before_the_request(new_agent, model):
    class Song(Part, frozen=True): ...

    with pytest.raises(BackendError, match="carries text, images and tool calls, not Song"):
        await new_agent().run(Message.user(Song()))
    assert model.calls == []


async def test_15_an_agents_own_earlier_images_replay(new_agent, model):
    await new_agent(vision=True).run("Draw", said("ann", "Here.", PIXELS), "Bigger")
    assert model.calls[0].messages[1:] == [
        ("assistant", "Here.\n\n[An image, shown below: dot.png]"),
        ("user", [{"type": "text", "text": "[The images named above:]"}, INLINE, {"type": "text", "text": "Bigger"}]),
    ]


async def test_15_an_agents_own_tool_calls_and_results_replay(new_agent, model):
    earlier = said("ann", ToolCall("c1", "add", '{"a": 1}', "claimed"), ToolResult("c1", "2"), "It is 2.")
    await new_agent().run("Add", Message.from_json(earlier.to_json()), "Thanks")
    call = {"id": "c1", "type": "function", "function": {"name": "add", "arguments": '{"a": 1}'}}
    assert model.calls[0].body["messages"][1:4] == [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": "2"},
        {"role": "assistant", "content": "It is 2."},
    ]


async def test_16_a_reply_of_one_item_or_many_keeps_every_item_and_carries_the_agents_name(new_agent, model):
    model.will("One.")
    model.will({"reasoning": "hm"}, "First", {"images": [INLINE, INLINE]}, "Last")
    one, many = await new_agent().run("Hi"), await new_agent().run("Hi")
    image = Image(data=b"abc", media_type="image/png")
    assert (one.name, one.parts) == ("ann", (Text("One."),))
    assert (many.name, many.parts) == ("ann", (Thought("hm"), Text("First"), image, image, Text("Last")))


async def test_17_folded_updates_equal_the_reply_that_was_not_streamed(new_agent, model):
    agent, empty = new_agent(run_tools=False), Message("ann")
    whole = {"reasoning": "hm", "content": "Let me see.", **calling("add", {"a": 1})}
    usage = {"prompt_tokens": 11, "completion_tokens": 7}
    model.will({"reasoning": "h"}, {"reasoning": "m"}, "Let ", "me see.", calling("add", {"a": 1}))
    model.will(Raw(200, [json.dumps({"choices": [{"message": whole, "finish_reason": "stop"}], "usage": usage})]))
    streamed = fold(empty, [update async for update in agent.stream("Hi", reply=empty)])
    assert streamed == await agent.run("Hi", reply=empty)
    assert len(streamed.parts) == 3


async def test_17_a_second_choice_is_refused(new_agent, model):
    model.will(Raw(200, [event({"choices": [{"index": 1, "delta": {"content": "Or this."}}]})]))
    with pytest.raises(BackendError, match="second choice"):
        await new_agent().run("Hi")
