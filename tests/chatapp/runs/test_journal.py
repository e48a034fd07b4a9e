import asyncio
import subprocess
import sys

import pytest
from django.db import connection
from django.utils import timezone

from agents import Message, Progress, Text, Thought
from chatapp.conversations.models import Conversation, Turn
from chatapp.runs.draft import Draft
from chatapp.runs.journal import store
from chatapp.runs.models import Entry, Run
from chatapp.runs.protocol import Current
from chatapp.runs.snapshots import catch_up
from tests.chatapp.trees import end, entry

pytestmark = pytest.mark.django_db(transaction=True)  # A foreign key is checked at the commit.


def stored(opening):
    turn = Turn.objects.get(pk=opening.replies[0].pk)
    return turn.status, turn.message.parts


def test_a_snapshot_holds_every_stored_word_and_its_number(send, ann):
    opening = send()
    store([entry(opening, 2, Progress("Loading"), Text("One ")), entry(opening, 3, Text("two"))])
    snapshot = catch_up(ann, opening.conversation.pk, 1)
    assert snapshot.seq == 3
    (tail,) = snapshot.tails[opening.replies[0].pk]
    assert "One two" in tail
    assert tail in snapshot.html
    assert catch_up(ann, opening.conversation.pk, 3) == Current()


def test_a_snapshot_says_what_the_reply_is_waiting_for(send, ann):
    opening = send()
    store([entry(opening, 2, Progress("Downloading", 0.5))])
    assert "Downloading" in catch_up(ann, opening.conversation.pk, 0).html


def test_someone_elses_conversation_looks_like_none_at_all(send, bob):
    assert catch_up(bob, send("Private").conversation.pk, 1).html == ""


def test_an_interrupted_run_keeps_its_words_and_its_old_writer_can_add_none(send, ann):
    opening = send()
    store([entry(opening, 2, Thought("Hm"), Text("One"))])
    Run.objects.get().interrupt()
    assert store([entry(opening, 3, Text(" late"))]) == [False]
    assert not end(opening)
    assert stored(opening) == ("interrupted", (Thought("Hm"), Text("One")))
    assert catch_up(ann, opening.conversation.pk, 2).seq == 3
    assert not Entry.objects.exists()


def test_a_deleted_conversation_does_not_fail_anothers_words(send):
    before, deleted, after = send(), send(), send()
    deleted.conversation.delete()
    entries = [entry(opening, 2, Text("Word")) for opening in (before, deleted, after)]
    assert store(entries) == [True, False, True]
    assert Entry.objects.count() == 2


def test_a_commit_that_only_seemed_to_fail_can_be_made_again(send):
    opening = send()
    assert [store([entry(opening, 2, Text("Once"))]) for _ in range(2)] == [[True], [True]]
    assert Entry.objects.count() == 1


def test_a_person_has_up_to_twenty_replies_written_at_once(send, bob):
    first, *_ = (send() for _ in range(20))
    assert "20 replies" in send().message
    assert (Conversation.objects.count(), send(user=bob).run.user_id) == (20, bob.pk)
    end(first)
    assert send().run


async def test_a_reply_that_goes_on_for_too_long_is_ended_with_its_words(monkeypatch):
    async def endless(context):
        yield Text("So far")
        await asyncio.Event().wait()

    monkeypatch.setattr("chatapp.runs.draft.MAX_REPLY_HOURS", 0.05 / 3600)
    draft = Draft(Turn(message=Message("helper")), endless, due := asyncio.Event(), staff=False)
    while await due.wait() and not draft.is_read:
        due.clear()
    draft.conclude()
    assert (draft.reply.status, draft.reply.message.text) == ("truncated", "So far")
    assert "took too long" in draft.reply.message.metadata["notices"][0]


def test_only_runs_whose_process_or_lease_has_ended_are_given_up(send):
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        pass
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as living:
        dead, alive, lapsed = (Run.objects.filter(pk=send().run.pk) for _ in range(3))
        dead.update(pid=ended.pid)
        alive.update(pid=living.pid)
        lapsed.update(pid=living.pid, expires_at=timezone.now())
        assert list(Run.objects.left_behind()) == (list(dead) if connection.vendor == "sqlite" else [])
        assert list(Run.objects.expired()) == list(lapsed)
        living.communicate(b"\n")
