"""Catching up. A reload, a second tab, a lost network and a restart are all this one case: read what is stored."""

from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.template.loader import render_to_string

from agents import fold
from agents.updates import waiting_for
from chatapp.conversations import branches
from chatapp.conversations.models import Conversation, Status, Turn
from chatapp.rendering import sidebar
from chatapp.rendering.live import so_far
from chatapp.runs.models import read_journal
from chatapp.runs.protocol import Current, Snapshot
from chatapp.statements import prepared


def catch_up(user: User, conversation_id: UUID, since: int, at: Turn | None = None) -> Snapshot | Current:
    """What a page needs that has seen the events up to `since`. With `at`, it has the turns around that one too."""
    if since >= 0 and _is_at_rest(user, conversation_id, since):
        return Current()
    found = user.conversations.select_related("leaf").filter(pk=conversation_id)
    while (conversation := found.first()) and (leaf := conversation.leaf):
        abreast = branches.abreast(leaf)
        live = [turn for turn in abreast if turn.status == Status.STREAMING]
        updates, last_entry = read_journal(conversation.pk) if live else ({}, 0)
        if (seq := max(last_entry, conversation.seq)) == since:
            return Current()
        # If a reply ended meanwhile, its journal was already gone. Looking again needs no lock on either database.
        if (live or len(abreast) > 1) and not found.filter(seq=conversation.seq).exists():
            continue
        for turn in live:
            turn.message, turn.progress = fold(turn.message, updates[turn.pk]), waiting_for(updates[turn.pk])
            turn.blocks = so_far(turn.message)
        leaf.columns = abreast if len(abreast) > 1 else ()
        excerpt, turns = _around(conversation, at, branches.up_to(leaf))
        return Snapshot(
            seq,
            since,
            html=render_to_string("chat/snapshot.html", {"excerpt": excerpt, "turns": turns, "staff": user.is_staff}),
            row=sidebar.row(conversation),
            tails={turn.pk: [blocks[-1] if blocks else "" for blocks in turn.blocks] for turn in live},
        )
    return Snapshot(0, since, "") if since else Current()


def _is_at_rest(user: User, conversation_id: UUID, seq: int) -> bool:
    """Every open page asks this three times a minute."""
    return (_state(user.pk, conversation_id) or [(0, None)]) == [(seq, None)]


@prepared
def _state(owner_id: int, pk: UUID) -> QuerySet[Conversation, tuple[int, int | None]]:
    return Conversation.objects.filter(owner=owner_id, pk=pk).values_list("seq", "run")


def _around(conversation: Conversation, at: Turn | None, end: list[Turn]) -> tuple[list[Turn], list[Turn]]:
    """The turns from just before `at`, and those at the end. If nothing lies between the two, the end has them all."""
    if not at or at.depth > end[0].depth:
        return [], end
    onwards = branches.onwards(conversation.pk, conversation.leaf_id, max(at.depth - 1, 0))
    excerpt = [turn for turn in onwards if turn.depth < end[0].depth]
    return ([], excerpt + end) if excerpt and excerpt[-1].pk == end[0].parent_id else (excerpt, end)
