import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents import Finish, Image, Message, Part, Progress, Text, Thought, Usage, WasThought, Window, fold
from agents.parts import register
from agents.updates import coalesce

texts = st.text(max_size=5)
images = st.builds(Image, data=st.binary(min_size=1, max_size=4), media_type=st.just("image/png"), name=texts)
parts = st.one_of(st.builds(Text, texts), st.builds(Thought, texts), images)
updates = st.one_of(
    parts, st.sampled_from([WasThought(), Usage(1, 2), Finish("length"), Progress("…"), Window("m", 9, 5)])
)


@given(st.lists(parts), texts, st.sampled_from(["system", "user", "assistant"]))
def test_a_message_survives_json_with_its_id_and_time(parts, name, role):
    message = Message(name, tuple(parts), role, metadata={"nested": {"a": [1, None]}})
    assert Message.from_json(message.to_json()) == message


def test_an_omitted_role_means_assistant_and_an_unknown_one_is_refused():
    assert Message("ann").role == "assistant"
    with pytest.raises(ValueError, match="Unknown role 'robot'"):
        Message("ann", role="robot")


def test_a_message_prints_as_its_name_and_text_without_its_thoughts():
    assert str(Message("ann", (Thought("hm"), Text("hi")))) == "ann: hi"


def test_a_kind_of_part_from_outside_round_trips():
    @register
    class Dice(Part, frozen=True):
        faces: tuple[int, ...]

    message = Message("ann", (Dice((2, 6)),))
    assert Message.from_json(message.to_json()).parts == (Dice((2, 6)),)


def test_a_stored_kind_that_is_no_longer_registered_is_kept():
    stored = json.loads(Message("ann").to_json()) | {"parts": [{"type": "hologram", "depth": 3}]}
    assert json.loads(Message.from_json(json.dumps(stored)).to_json()) == stored


def test_a_message_in_a_later_format_is_refused_and_not_misread():
    with pytest.raises(ValueError, match="format 2"):
        Message.from_json(json.dumps(json.loads(Message("ann").to_json()) | {"format": 2}))


def test_an_image_is_its_url_or_else_a_data_uri():
    assert Image("https://example.com/a.png?size=2").media_type == "image/png"
    assert Image(data=b"abc", media_type="image/jpeg").uri == "data:image/jpeg;base64,YWJj"
    with pytest.raises(ValueError, match="needs a url, or data"):
        Image(data=b"abc")


def test_the_fold_joins_pieces_and_gathers_how_the_reply_went():
    stream = [Progress("Loading"), Text("Pick "), Text("one."), WasThought(), Text("Red"), Usage(5, 2), Usage(1, 1)]
    reply = fold(Message("ann"), [*stream, Text("."), Finish("length", "large")])
    assert reply.parts == (Thought("Pick one."), Text("Red."))
    usage = {"input_tokens": 6, "output_tokens": 3, "cached_tokens": 0, "reasoning_tokens": 0}
    assert reply.metadata == {"usage": usage, "finish": "length", "model": "large"}


@given(st.lists(st.lists(updates, max_size=4), max_size=6))
def test_folding_batch_by_batch_equals_folding_at_once(batches):
    stepwise = start = Message("ann")
    for batch in batches:
        stepwise = fold(stepwise, coalesce(batch))
    assert stepwise == fold(start, [update for batch in batches for update in batch])
