from hypothesis import given
from hypothesis import strategies as st

from agents import Message, Text, Thought, ToolCall, ToolResult, WasData, WasThought, fold
from chatapp.rendering import parts
from chatapp.rendering.cards import with_cards
from chatapp.rendering.live import LiveView, so_far

pieces = st.sampled_from(
    ["a ", "🍁", "**b", "**", "\n", "\n\n", "- c\n", "```py\n", "```\n", "[x]", "[x]: /y\n", "$z$"]
)
ids = st.sampled_from("ab")
calls = st.builds(ToolCall, ids, st.just("t"), state=st.sampled_from(["asked", "waiting"]))
others = st.one_of(st.just(WasThought()), st.just(WasData("{}")), calls, st.builds(ToolResult, ids, pieces))
updates = st.one_of(pieces.map(Text), pieces.map(Text), pieces.map(Thought), others)


def follow(page, count, patches):
    """What transcript.js does, on lists of blocks and in UTF-16."""
    del page[count:]
    for patch in patches:
        if patch.shell:
            page[patch.part : patch.part + 1] = [[]]
        blocks, html = page[patch.part], list(patch.html)
        if patch.drop is not None:
            tail = blocks[-1].encode("utf-16-le")
            html[0] = tail[: len(tail) - 2 * patch.drop].decode("utf-16-le") + html[0]
        blocks[patch.block :] = html


@given(st.lists(st.lists(updates, min_size=1, max_size=3), max_size=12))
async def test_a_page_that_follows_the_patches_equals_one_that_has_just_loaded(batches):
    view, message, page = LiveView(), Message("ann"), []
    for batch in batches[:-1]:
        message = fold(message, batch)
        follow(page, len(with_cards(message)), await view.advance(message))
        assert list(map(tuple, page)) == so_far(message)
    message = fold(message, batches[-1] if batches else [])
    follow(page, len(with_cards(message)), await view.finish(message))
    assert list(map(tuple, page)) == [parts.blocks(part) for part in with_cards(message)]


async def test_the_bytes_sent_grow_with_the_reply_and_not_with_its_square():
    view, message, sent = LiveView(), Message("ann"), 0
    for piece in ["word " * 4] * 200 + ["\n\n```\n"] + ["code line\n"] * 200 + ["```\n\n"] + ["- an item\n"] * 200:
        message = fold(message, [Text(piece)])
        sent += sum(len(html) for patch in await view.advance(message) for html in patch.html)
    assert sent < 8 * len(message.text)


def test_text_that_breaks_the_renderer_is_still_shown_as_text():
    def broken(text):
        raise RuntimeError

    assert parts.blocks(Text("<b>"), broken) == ('<p class="plain">&lt;b&gt;</p>',)
