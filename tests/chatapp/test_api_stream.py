"""However a reply is cut into pieces, the API gives the same text."""

import asyncio

from hypothesis import given
from hypothesis import strategies as st

from agents import Image, Native, Progress, Text, Thought, Usage
from chatapp.api.answer import Answer
from chatapp.api.stops import until

LETTERS = st.text("ab\n", max_size=4)
OTHERS = st.sampled_from([Image("https://example.com/a.png"), Native("x", {}, "y"), Progress("…"), Usage()])


@given(st.lists(LETTERS.map(Text) | LETTERS.map(Thought) | OTHERS, max_size=12))
def test_the_deltas_add_up_to_the_whole_answer(updates):
    answer = Answer("helper", is_structured=False)
    deltas = list(filter(None, map(answer.add, updates)))
    answer.conclude(None)
    message = answer.whole([])["choices"][0]["message"]
    for field in ("content", "reasoning_content"):
        assert "".join(delta.get(field, "") for delta in deltas) == message.get(field, "")


@given(st.lists(LETTERS, max_size=8), st.lists(LETTERS.filter(bool), max_size=3))
def test_a_reply_ends_before_the_stop_that_is_completed_first(pieces, stops):
    async def cut(texts):
        async def stream():
            for text in texts:
                yield Text(text)

        return "".join([update.text async for update in until(stops, stream()) if isinstance(update, Text)])

    whole = "".join(pieces)
    ends = [
        end - len(stop)
        for end in range(len(whole) + 1)
        for stop in sorted(stops, key=len, reverse=True)
        if whole[:end].endswith(stop)
    ]
    assert asyncio.run(cut(pieces)) == asyncio.run(cut([whole])) == (whole[: ends[0]] if ends else whole)
