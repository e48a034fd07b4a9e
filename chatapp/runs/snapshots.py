"""Catching up. A reload, a second tab, a lost network and a restart are all this one case: read what is stored."""

from uuid import UUID

from django.contrib.auth.models import User
from django.template.loader import render_to_string

from chatapp.conversations.models import Conversation, Status, Turn
from chatapp.rendering.live import so_far
from chatapp.runs.models import Entry, replay
from chatapp.runs.protocol import Current, Snapshot


def catch_up(user: User, conversation_id: UUID, since: int) -> Snapshot | Current:
    """What a page needs that has seen the events up to `since`."""
    while conversation := user.conversations.select_related("leaf").filter(pk=conversation_id).first():
        seq = _fold_journal(conversation)
        if seq == since:
            return Current()
        turns = conversation.leaf.page() if conversation.leaf else []
        # If the reply ended meanwhile, its journal was already gone. Asking again needs no lock on either database.
        if user.conversations.filter(pk=conversation_id, seq=conversation.seq).exists():
            return _snapshot(user, conversation, turns, seq, since)
    return Snapshot(0, since, "") if since else Current()


def _fold_journal(conversation: Conversation) -> int:
    """Bring a live reply up to date, and return the number of the conversation's last event."""
    leaf = conversation.leaf
    if not leaf or leaf.status != Status.STREAMING:
        return conversation.seq
    leaf.message, seq = replay(leaf.message, Entry.objects.filter(run__reply=leaf))
    return max(seq, conversation.seq)


def _snapshot(user: User, conversation: Conversation, turns: list[Turn], seq: int, since: int) -> Snapshot:
    live = so_far(turns[-1].message) if turns and turns[-1].status == Status.STREAMING else []
    return Snapshot(
        seq,
        since,
        html=render_to_string("chat/turns.html", {"turns": turns, "staff": user.is_staff}),
        link=render_to_string("chat/link.html", {"conversation": conversation}),
        tails=[blocks[-1] if blocks else "" for blocks in live],
    )
