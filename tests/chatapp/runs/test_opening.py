import asyncio
from uuid import uuid4

import pytest

from chatapp.catalog.models import Backend
from chatapp.conversations import branches, hearing
from chatapp.conversations.models import Conversation, Turn
from chatapp.runs.opening import open_run
from chatapp.runs.protocol import Accepted, Malformed, Retry, decode
from tests.chatapp.trees import end


def test_a_message_is_stored_exactly_and_titles_its_conversation(send):
    text = "  def __init__(self):\n\t\0pass  \n"
    question = Turn.objects.get(pk=send(text).question.pk)
    assert (question.message.text, question.conversation.title) == (text, "def __init__(self): pass")


def test_sending_twice_stores_once_during_the_reply_and_after_it(send):
    same = {"id": uuid4(), "conversation": uuid4()}
    opening = send(**same)
    assert send(**same) == Accepted(same["id"], 1)
    end(opening)
    assert send(**same) == Accepted(same["id"], 2)
    assert Turn.objects.count() == 2


def test_a_conversation_has_one_reply_at_a_time(send):
    assert send(conversation=send().conversation.pk).busy


def test_nobody_writes_into_someone_elses_conversation(send, bob):
    conversation = end(send()).conversation_id
    assert "Try again" in send(user=bob, conversation=conversation).message
    assert Turn.objects.count() == 2


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"text": " \n"}, "nothing to send"),
        ({"agent": "private"}, "no longer available"),
        ({"existing": True}, "has been deleted"),
        ({"agent": "absent"}, "no longer available"),
        ({"files": [uuid4()]}, "no longer on the server"),
    ],
)
def test_a_refused_message_leaves_nothing_behind(send, fields, message):
    assert message in send(**fields).message
    assert not Conversation.objects.exists()


def test_only_staff_learn_why_an_agent_cannot_be_built(send, admin_user):
    Backend.objects.update(secrets="sealed under another key")
    assert send().message == "This agent is not set up properly. An admin can fix it."
    assert "Enter them again" in send(user=admin_user).message


@pytest.mark.django_db(transaction=True)
def test_a_retry_is_a_sibling_and_history_follows_the_shown_branch(send, ann):
    first = end(send("Question"), "First try")
    conversation = first.conversation_id
    second = end(open_run(ann, Retry(uuid4(), conversation, "helper", first.pk)), "Second try")
    assert second.parent_id == first.parent_id
    latest = send("More", conversation=conversation).replies[0]
    history = hearing.history(latest, "helper")
    assert [message.text for message in asyncio.run(history.since(2))] == ["More"]
    assert [message.text for message in asyncio.run(history.since(0))] == ["Question", "Second try", "More"]
    assert [turn.message.text for turn in branches.up_to(latest)] == ["Question", "Second try", "More", ""]


@pytest.mark.parametrize("data", ["", "[]", '{"type": "began"}', '{"type": "stop"}', b"\xff", "[" * 100_000])
def test_what_is_no_command_is_called_malformed(data):
    assert isinstance(decode(data), Malformed)
