import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents import Message, Text, Thought, fold
from agents.connectors.text import Characters, ThinkTags


def read(pieces):
    tags = ThinkTags()
    return fold(Message("m"), [*(update for piece in pieces for update in tags.feed(piece)), *tags.close()]).parts


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("<think>Hm.</think>\n\nYes.", (Thought("Hm."), Text("Yes."))),
        ("\n<think>Hm, <b>.</think>    indented", (Thought("Hm, <b>."), Text("    indented"))),
        ("Hm.\n</think>\n\nYes.", (Thought("Hm.\n"), Text("Yes."))),
        ("<think>Cut off at </thi", (Thought("Cut off at </thi"),)),
        ("<think>a</think>b</think>c", (Thought("a"), Text("b</think>c"))),
    ],
)
def test_think_tags_set_a_thought_apart(text, parts):
    assert read([text]) == read(text) == parts


@pytest.mark.parametrize(
    "text",
    [
        "The `<think>` tag opens a thought, and `</think>` ends it.",
        "Write <think>this</think> first.",
        "It ends with `</think>`.",
        "It ends with </think> and then the answer.",
        'Split on "</think>".',
        "```\n</think>\n```",
        "Close the block with this tag:\n\n</think>\n",
        "a < b and <thin",
        "<",
        "  \n",
    ],
)
def test_talk_about_the_tags_stays_text(text):
    assert read([text]) == read(text) == (Text(text),)


@given(st.lists(st.sampled_from(["<think>", "</think>", "<", "</th", "`", "a", " ", "\n"]), max_size=8).map("".join))
def test_the_result_does_not_depend_on_where_the_text_is_cut(text):
    assert all(read([text[:cut], text[cut:]]) == read(text) for cut in range(len(text) + 1))


@given(st.text(st.sampled_from("a🍁é\0"), max_size=8))
def test_text_that_is_cut_between_any_two_utf16_units_is_mended(text):
    data, characters = text.encode("utf-16-le"), Characters()
    units = [data[at : at + 2].decode("utf-16-le", "surrogatepass") for at in range(0, len(data), 2)]
    assert "".join(map(characters.feed, units)) == text.replace("\0", "")
