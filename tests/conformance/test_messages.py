import json
from datetime import UTC, datetime
from uuid import uuid4

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents import BackendError, Data, Image, Message, Part, Text, Thought, ToolCall, ToolResult, foreign
from agents.parts import register
from chatapp.conversations.models import Status, Turn
from tests.model_service import Gate, error

texts = st.text(max_size=5)
images = st.builds(Image, data=st.binary(min_size=1, max_size=4), media_type=st.just("image/png"), name=texts)
parts = st.one_of(
    *(st.builds(kind, texts) for kind in (Text, Thought, Data)),
    images,
    st.builds(ToolCall, texts, texts, texts),
    st.builds(ToolResult, texts, texts, images=st.tuples(images)),
)


@given(st.lists(parts), texts, st.sampled_from(["system", "user", "assistant"]))
def test_01_name_role_parts_and_metadata_survive_json(parts, name, role):
    message = Message(name, tuple(parts), role, metadata={"nested": {"a": [1, None]}})
    assert Message.from_json(message.to_json()) == message


def test_01_each_message_gets_an_id_and_a_time_and_keeps_them_in_the_database(db, django_user_model):
    before, conversation = datetime.now(UTC), django_user_model.objects.create_user("ann").conversations.create()
    message = Message("ann", (Thought("hm"), ToolCall("1", "t"), ToolResult("1", "\0é"), Text("hi")), metadata={"k": 1})
    assert message.id != Message("ann").id
    assert before <= message.time <= datetime.now(UTC)
    Turn.after(None, conversation, message, Status.COMPLETE).save()
    assert Turn.objects.get().message == message


def test_02_an_omitted_role_means_assistant_and_an_unknown_role_is_refused():
    assert Message("ann").role == "assistant"
    with pytest.raises(ValueError, match="Unknown role 'robot'"):
        Message("ann", role="robot")


def test_03_a_message_takes_one_attachment_url_or_several_in_order():
    assert Message.user("hi", url="a.png").parts == (Text("hi"), Image("a.png"))
    assert [image.url for image in Message.user("hi", url=["b.png", "a.png"]).images] == ["b.png", "a.png"]


def test_03_a_message_prints_as_name_and_text():
    assert str(Message("ann", (Thought("hm"), Text("hi")))) == "ann: hi"


async def test_05_a_pending_reply_has_an_identity_before_it_has_content_and_can_be_awaited(new_agent, model):
    model.will(gate := Gate(), "At last.")
    pending = new_agent().start("Hi")
    identity = (pending.id, pending.name)
    gate.set()
    reply = await pending
    assert ((reply.id, reply.name), reply.text) == (identity, "At last.")
    assert await pending is reply


async def test_05_a_pending_reply_may_end_as_a_visible_error(new_agent, model):
    model.will(error(401, "Who are you?"))
    with pytest.raises(BackendError, match="refused the API key"):
        await new_agent().start("Hi")


def test_06_a_part_kind_registered_from_outside_round_trips():
    @register
    class Dice(Part, frozen=True):
        faces: tuple[int, ...]

    assert Message.from_json(Message("ann", (Dice((2, 6)),)).to_json()).parts == (Dice((2, 6)),)


def test_06_a_stored_kind_that_is_no_longer_registered_is_kept():
    stored = json.loads(Message("ann").to_json()) | {"parts": [{"type": "hologram", "depth": 3}]}
    assert json.loads(Message.from_json(json.dumps(stored)).to_json()) == stored


def test_07_an_agentscope_msg_loads_from_its_json():
    old = foreign.load(
        '{"__type":"Msg","id":"9215","timestamp":"2027-01-02 14:52:28","name":"ann","content":"hi","role":"user",'
        '"url":["a.png"],"metadata":null}'
    )
    assert (str(old), old.role, old.images) == ("ann: hi", "user", [Image("a.png")])
    assert (old.time, old.metadata) == (datetime(2027, 1, 2, 14, 52, 28, tzinfo=UTC), {"foreign": {"id": "9215"}})
    new = {"name": "ann", "content": [{"type": "text", "text": "hi"}], "role": "user", "id": (known := uuid4()).hex}
    assert (str(message := foreign.load(json.dumps(new))), message.id) == ("ann: hi", known)


def test_07_an_agentscope_tht_loads_as_a_thought():
    stored = '{"__type":"Tht","id":"d2b7","timestamp":"2027-01-02 14:52:28","name":"thought","content":"hm","url":null}'
    assert foreign.load(stored).parts == (Thought("hm"),)


def test_07_an_agent_framework_message_loads_from_its_json():
    contents = [
        {"type": "text", "text": "hi"},
        {"type": "uri", "uri": "https://example.com/a.png", "media_type": "image/png"},
        {"type": "function_call", "call_id": "c1", "name": "t", "arguments": "{}"},
        {"type": "function_result", "call_id": "c1", "result": "ok"},
    ]
    message = foreign.load(json.dumps({"type": "message", "role": "user", "author_name": "ann", "contents": contents}))
    assert (message.name, message.role) == ("ann", "user")
    image, call = Image("https://example.com/a.png"), ToolCall("c1", "t", state="claimed")
    assert message.parts == (Text("hi"), image, call, ToolResult("c1", "ok"))


@pytest.mark.parametrize("stored", ["", "[]", "{}", '{"content": "", "role": "robot"}', '{"content": "", "url": 3}'])
def test_07_what_is_no_such_message_is_refused(stored):
    with pytest.raises(ValueError, match=r"truncated|Expected `object`|no content|Unknown role|wrong type"):
        foreign.load(stored)
