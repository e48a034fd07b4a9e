import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents import (
    Finish,
    Image,
    Message,
    Notice,
    Progress,
    Text,
    Thought,
    ToolCall,
    ToolResult,
    Usage,
    WasThought,
    Window,
    fold,
)
from agents.updates import coalesce

texts = st.text(max_size=5)
images = st.builds(Image, data=st.binary(min_size=1, max_size=4), media_type=st.just("image/png"), name=texts)
parts = st.one_of(st.builds(Text, texts), st.builds(Thought, texts), images)
ids = st.sampled_from("ab")
updates = st.one_of(
    parts,
    st.builds(ToolCall, ids, st.just("t"), state=st.sampled_from(["asked", "waiting", "claimed"])),
    st.builds(ToolResult, ids, texts),
    st.sampled_from([WasThought(), Usage(1, 2), Finish("length"), Progress("…"), Window("m", 9, 5), Notice("!")]),
)


def test_a_message_in_a_later_format_is_refused_and_not_misread():
    with pytest.raises(ValueError, match="format 2"):
        Message.from_json(json.dumps(json.loads(Message("ann").to_json()) | {"format": 2}))


def test_the_fold_joins_pieces_and_gathers_how_the_reply_went():
    stream = [Progress("Loading"), Text("Pick "), Text("one."), WasThought(), Text("Red"), Usage(5, 2), Usage(1, 1)]
    reply = fold(Message("ann"), [*stream, Text("."), Finish("length", "large")])
    assert reply.parts == (Thought("Pick one."), Text("Red."))
    usage = {"input_tokens": 6, "output_tokens": 3, "cached_tokens": 0, "reasoning_tokens": 0, "cache_write_tokens": 0}
    assert reply.metadata == {"usage": usage, "finish": "length", "model": "large"}


@given(st.lists(st.lists(updates, max_size=4), max_size=6))
def test_folding_batch_by_batch_equals_folding_at_once(batches):
    stepwise = start = Message("ann")
    for batch in batches:
        stepwise = fold(stepwise, coalesce(batch))
    assert stepwise == fold(start, [update for batch in batches for update in batch])
