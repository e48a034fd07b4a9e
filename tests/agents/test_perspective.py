from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from agents import Image, Message, Text, Thought
from agents.perspective import perspective

PHOTO = Image("https://example.com/cat.png", name="cat.png")


def heard(*messages, vision=True):
    return [(message.role, message.parts) for message in perspective(messages, "ann", vision=vision)]


def test_the_readers_own_words_are_the_assistants_and_system_stays_system():
    rules, hello = Message("admin", (Text("Be kind."),), "system"), Message("ann", (Thought("hm"), Text("Hello.")))
    assert heard(rules, Message.user("Hi"), hello) == [
        ("system", (Text("Be kind."),)),
        ("user", (Text("Hi"),)),
        ("assistant", (Thought("hm"), Text("Hello."))),
    ]


def test_another_agent_is_heard_as_a_named_user_without_its_thoughts():
    assert heard(Message.user("Hi"), Message("bob", (Thought("secret"), Text("Hello.")))) == [
        ("user", (Text("[user]"), Text("Hi"), Text("[bob]"), Text("Hello.")))
    ]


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
