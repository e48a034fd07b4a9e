from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from agents import Image, Message, Text, Thought, ToolCall, ToolResult, fold
from agents.perspective import perspective

PHOTO = Image("https://example.com/cat.png", name="cat.png")


def heard(*messages, vision=True):
    return [(message.role, message.parts) for message in perspective(messages, "ann", vision=vision)]


def test_a_person_who_has_the_readers_name_is_still_a_user():
    assert heard(Message.user("Hi", name="ann")) == [("user", (Text("Hi"),))]


def test_a_reader_that_cannot_see_gets_a_note_in_the_images_place():
    assert heard(Message.user(PHOTO, "What is it?"), vision=False) == [
        ("user", (Text("[An image that you cannot see: cat.png]"), Text("What is it?")))
    ]


def test_replies_that_said_nothing_are_left_out():
    silent = [Message("ann"), Message("ann", (Thought("hm"), Text(" \n")))]
    assert heard(Message.user("One"), silent[0], Message.user("Two"), silent[1]) == [
        ("user", (Text("One"), Text("Two")))
    ]


parts = st.one_of(st.builds(Text, st.sampled_from(["", " ", "a", " b\n"])), st.just(Thought("hm")), st.just(PHOTO))
speakers = st.sampled_from([("ann", "assistant"), ("bob", "assistant"), ("user", "user")])
messages = st.builds(lambda who, parts: Message(who[0], tuple(parts), who[1]), speakers, st.lists(parts, max_size=3))


@given(st.lists(messages, max_size=8), st.booleans())
def test_any_history_becomes_one_that_strict_backends_take_with_no_word_lost(history, vision):
    result = perspective(history, "ann", vision=vision)
    assert all(first.role != second.role for first, second in pairwise(result))
    assert all(message.text.strip() or message.images for message in result)
    assert all(vision and message.role == "user" for message in result if message.images)
    assert not any(Thought("hm") in message.parts for message in result if message.role == "user")

    def words(messages):
        return [part for message in messages for part in message.parts if part in (Text("a"), Text(" b\n"))]

    assert words(result) == words(history)


traffic = st.one_of(
    st.builds(ToolCall, st.sampled_from("ab"), st.just("t")), st.builds(ToolResult, st.sampled_from("ab"), st.just(""))
)
busy = st.builds(
    lambda who, parts: fold(Message(who), parts), st.sampled_from(["ann", "bob"]), st.lists(parts | traffic)
)


@given(st.lists(messages | busy, max_size=6), st.booleans())
def test_in_any_history_each_call_is_directly_followed_by_its_result(history, vision):
    result = perspective([Message.user("Hi"), *history, Message.user("So?")], "ann", vision=vision)
    for message, following in pairwise(result):
        answered = [part.id for part in following.parts if isinstance(part, ToolResult)]
        assert answered == [call.id for call in message.calls]
        assert (message.role, following.role) != ("tool", "user")
