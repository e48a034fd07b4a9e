import re
from uuid import uuid4

import pytest
from django.contrib.auth.models import User
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.django import TestCase

from chatapp.conversations import branches, erasure
from chatapp.conversations.models import Attachment, Conversation, SearchEntry, Turn
from chatapp.pictures import Picture
from chatapp.runs import questions
from chatapp.runs.opening import open_run
from chatapp.runs.protocol import Retry
from chatapp.runs.snapshots import catch_up
from tests.chatapp.trees import end, erase_deleted, say, shown, talk

pytestmark = pytest.mark.django_db


def texts(html):
    return re.findall(r"\bm[0-9]+\b", html)


class TestAnyTree(TestCase):
    @settings(max_examples=40)
    @given(st.lists(st.integers(-1, 30), min_size=1, max_size=25), st.integers(0, 30))
    def test_showing_a_turn_passes_through_it_and_ends_where_its_branch_does(self, parents, wanted):
        conversation, turns = User.objects.create(username="u").conversations.create(title="T"), []
        for number, parent in enumerate(parents):
            turns += say(conversation, turns[parent % number] if number and parent >= 0 else None, f"m{number}")
        branches.show(turn := turns[wanted % len(turns)])
        assert turn.message.text in shown(conversation)
        assert not conversation.leaf.children.exists()
        for on_page in branches.up_to(conversation.leaf):
            assert on_page.versions == [other.pk for other in turns if other.parent_id == on_page.parent_id]


def test_an_edit_keeps_the_images_and_leaves_the_old_branch_whole(send, ann):
    (image := Attachment(owner=ann)).keep("a.png", Picture(b"pixels", "image/png", 1, 1))
    first = end(send("One", files=[image.pk]), "Uno")
    conversation = first.conversation
    end(send("Two", conversation=conversation.pk), "Dos")
    edited = end(send("Eins", conversation=conversation.pk, replaces=first.parent.pk), "Ja")
    assert edited.parent.message.images == first.parent.message.images != []
    assert shown(conversation) == ["Eins", "Ja"]
    assert conversation.title == "Eins"
    branches.show(first.parent)
    assert shown(conversation) == ["One", "Uno", "Two", "Dos"]


def test_only_a_question_of_this_conversation_is_edited_and_only_a_reply_written_again(send, ann, bob, monkeypatch):
    own, other = talk(ann, "Q", "A"), talk(bob, "Q", "A")
    for turn in (own.leaf, other.leaf.parent):
        assert "not in this conversation" in send(conversation=own.pk, replaces=turn.pk).message
    for turn in (own.leaf.parent, other.leaf):
        assert "not in this conversation" in open_run(ann, Retry(uuid4(), own.pk, "helper", turn.pk)).message
    monkeypatch.setattr(questions, "MAX_VERSIONS", 1)
    assert "up to 1 versions" in open_run(ann, Retry(uuid4(), own.pk, "helper", own.leaf_id)).message


def test_no_other_branch_is_shown_during_a_reply(send, ann):
    conversation = talk(ann, "Q", "A")
    send("Edited", conversation=conversation.pk, replaces=conversation.leaf.parent_id)
    with pytest.raises(branches.BusyError):
        branches.show(conversation.leaf)


def test_a_snapshot_around_an_early_turn_has_a_gap_only_where_turns_are_left_out(ann):
    turns = say(conversation := ann.conversations.create(title="T", seq=1), None, *(f"m{n}" for n in range(100)))
    for at in range(100):
        html = catch_up(ann, conversation.pk, -1, turns[at]).html
        numbers = [int(text[1:]) for text in texts(html)]
        assert (at in numbers, numbers[-1], numbers) == (True, 99, sorted(set(numbers)))
        assert ("data-onwards" in html) == (len(numbers) < 100 - numbers[0])


def test_a_chain_thousands_deep_is_switched_to_and_erased_in_slices(ann):
    first, *_ = say(conversation := ann.conversations.create(title="T"), None, *(f"m{n}" for n in range(3000)))
    say(conversation, None, "Other")
    branches.show(first)
    assert len(shown(conversation)) == 3000
    conversation.discard()
    assert not erasure.erase_some()  # It can still be undone.
    Conversation.stored.update(expires_at="2000-01-01T00:00Z")
    assert erasure.erase_some()
    assert Turn.objects.count() == 3001 - erasure.SLICE
    erase_deleted()
    assert (Conversation.stored.count(), Turn.objects.count(), SearchEntry.objects.count()) == (0, 0, 0)
