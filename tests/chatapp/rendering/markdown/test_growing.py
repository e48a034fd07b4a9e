import re

import pygments
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chatapp.rendering.markdown import Growing, render
from tests.chatapp.rendering.markdown.replies import BLOCKS, replies


@pytest.fixture
def highlighted(monkeypatch):
    """The texts that Pygments has been run on."""
    texts = []
    format_tokens = pygments.format

    def record(tokens, formatter):
        texts.append("".join(text for _, text in tokens))
        return format_tokens(tokens, formatter)

    monkeypatch.setattr(pygments, "format", record)
    return texts


def prefixes(text, step=1):
    return [text[:end] for end in (*range(0, len(text), step), len(text))]


def colourless(blocks):
    return [re.sub("</?span[^>]*>", "", block) for block in blocks]


@settings(max_examples=200)
@given(replies, st.integers(1, 30))
def test_the_result_does_not_depend_on_where_the_stream_was_cut(reply, step):
    growing = Growing()
    for text in prefixes(reply, step):
        assert growing.render(text) == Growing().render(text)


@settings(max_examples=300)
@given(replies.filter(lambda reply: "]:" not in reply))
def test_a_streamed_reply_looks_like_the_finished_one(reply):
    assert colourless(Growing().render(reply)) == colourless(render(reply))


def test_blocks_that_are_done_stay_the_same_objects():
    growing = Growing()
    text = "\n\n".join(BLOCKS) + "\n\nIntro\n\n- item"
    before, after = growing.render(text), growing.render(text + " grows\n\nNext")
    assert [id(block) for block in before[:-1]] == [id(block) for block in after[:-2]]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("```python\ntop = 1\n\nend = 2\n```\n\nAfter.", "top = 1\n\nend = 2\n"),
        ("- Run\n  ```python\n  listed = 1\n  end = 2\n  ```\n- Done", "listed = 1\nend = 2\n"),
        ("> ```python\n> quoted = 1\n> end = 2\n> ```", "quoted = 1\nend = 2\n"),
    ],
)
def test_code_is_highlighted_once_when_it_closes_and_never_in_a_quick_call(highlighted, text, code):
    growing = Growing()
    for prefix in prefixes(text):
        is_quick, runs = growing.is_quick(prefix), len(highlighted)
        blocks = growing.render(prefix)
        assert not is_quick or len(highlighted) == runs
    assert blocks == render(text)
    assert highlighted == [code]


def test_a_short_tail_is_quick_however_much_came_before():
    growing = Growing()
    text = "```python\nx\n```\n\n" * 1000 + "Tail"
    assert not growing.is_quick(text)
    growing.render(text)
    assert growing.is_quick(text + " word" * 400)
    assert not growing.is_quick(text + " $x$" * 400)
