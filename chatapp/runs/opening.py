"""The transaction that accepts a message or a decision: its turns and a run to write the reply, or nothing at all."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, tzinfo
from uuid import UUID

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.template.loader import render_to_string
from django.utils import timezone

import agents
from agents import File, Image, Message, Text
from agents.user import zone_named
from chatapp.catalog.configured import SettingError
from chatapp.catalog.models import Agent
from chatapp.conversations.models import Conversation, Status, Turn
from chatapp.rendering.live import so_far
from chatapp.runs import approvals
from chatapp.runs.models import Run
from chatapp.runs.protocol import Accepted, Began, Decide, RefusalError, Refused, Retry, Send

TITLE_LENGTH = 80


@dataclass(frozen=True)
class Opening:
    user: User
    time_zone: tzinfo
    agent: agents.Agent
    run: Run
    question: Turn
    reply: Turn
    event: Began


def open_run(user: User, command: Send | Retry | Decide) -> Opening | Accepted | Refused:
    try:
        return _resume(user, command) if isinstance(command, Decide) else _open(user, command)
    except (RefusalError, IntegrityError) as error:
        if turn := Turn.objects.filter(pk=command.id, conversation__owner=user).first():  # It was sent before.
            return Accepted(command.id, turn.conversation.seq)
        if isinstance(error, RefusalError):
            return Refused(error.message, command.id, error.busy)
        return Refused("The conversation changed at the same moment. Try again.", command.id)


@transaction.atomic
def _open(user: User, command: Send | Retry) -> Opening:
    row, agent = _agent(user, command.agent, "Reload the page and pick another.")
    conversation = _conversation(user, command)
    changed = []
    if isinstance(command, Send):
        if (leaf := conversation.leaf) and leaf.status == Status.WAITING:
            approvals.abandon(leaf)
            changed = [leaf]
        message = Message("user", (*_images(user, conversation, command, row), *_text(command)), "user", command.id)
        question = Turn.after(leaf, conversation, message, Status.COMPLETE)
        answer = Message(row.slug, metadata={"label": row.name})
    else:
        question = _question(conversation, command.turn)
        answer = Message(row.slug, id=command.id, metadata={"label": row.name})
    reply = Turn.after(question, conversation, answer, Status.STREAMING)
    turns = Turn.objects.bulk_create([question, reply] if isinstance(command, Send) else [reply])
    event = _announce(conversation, row, [*changed, *turns])
    return Opening(user, _zone(command.time_zone), agent, Run.begin(reply), question, reply, event)


@transaction.atomic
def _resume(user: User, command: Decide) -> Opening | Accepted:
    conversation = _conversation(user, command)
    reply = conversation.leaf
    if not approvals.decide(reply, command, user.get_username()):
        return Accepted(command.id, conversation.seq)
    assert reply
    assert reply.parent
    row, agent = _agent(user, reply.message.name, "Send a message to another, which closes this call.")
    event = _announce(conversation, row, [reply])
    return Opening(user, _zone(command.time_zone), agent, Run.begin(reply), reply.parent, reply, event)


def _announce(conversation: Conversation, agent: Agent, turns: list[Turn]) -> Began:
    reply, seq = turns[-1], conversation.seq + 1
    Conversation.objects.filter(pk=conversation.pk).update(leaf=reply, agent=agent, seq=seq, active_at=timezone.now())
    live = so_far(reply.message)
    html = "".join(render_to_string("chat/turn.html", {"turn": turn, "live": live, "progress": None}) for turn in turns)
    link = "" if conversation.seq else render_to_string("chat/link.html", {"conversation": conversation})
    return Began(seq, turns[0].parent_id, html, link)


def _zone(name: str) -> tzinfo:
    """A browser that hides its zone, or names one that this machine lacks, still gets its answer."""
    return zone_named(name) or UTC


def _agent(user: User, slug: str, advice: str) -> tuple[Agent, agents.Agent]:
    try:
        row = Agent.objects.current(slug, user)
        return row, row.built
    except Agent.DoesNotExist:
        raise RefusalError(f"That agent is no longer available to you. {advice}") from None
    except SettingError as error:
        detail = f" {error}" if user.is_staff else ""
        raise RefusalError(agents.Cause.SETUP.explanation + detail) from None


def _conversation(user: User, command: Send | Retry | Decide) -> Conversation:
    owned = Conversation.objects.select_for_update(of=["self"]).select_related("leaf")
    with suppress(Conversation.DoesNotExist):
        conversation = owned.get(pk=command.conversation, owner=user)
        if conversation.leaf and conversation.leaf.status == Status.STREAMING:
            raise RefusalError("A reply is still being written.", busy=True)
        return conversation
    if not isinstance(command, Send) or command.existing:
        raise RefusalError("This conversation has been deleted.")
    title = " ".join(command.text.strip()[: TITLE_LENGTH * 4].replace("\0", "").split())[:TITLE_LENGTH]
    return user.conversations.create(pk=command.conversation, title=title or "Image")


def _text(command: Send) -> list[Text]:
    if command.text.strip():
        return [Text(command.text)]
    if not command.images:
        raise RefusalError("There is nothing to send.")
    return []


def _images(user: User, conversation: Conversation, command: Send, agent: Agent) -> list[Image | File]:
    if not command.images:
        return []
    if not agent.vision:
        raise RefusalError(f"{agent.name} cannot see images. Remove them, or pick another agent.")
    unsent = user.attachments.unsent().filter(pk__in=command.images)
    found = unsent.in_bulk()
    if found.keys() != set(command.images):
        raise RefusalError("An image is no longer on the server. Remove it and attach it again.")
    unsent.update(conversation=conversation)
    return [found[pk].as_part() for pk in command.images]


def _question(conversation: Conversation, reply_id: UUID) -> Turn:
    leaf = conversation.leaf
    if not leaf or leaf.pk != reply_id or not leaf.parent:
        raise RefusalError("Only the last reply can be tried again.")
    if leaf.message.calls:
        raise RefusalError("Another try would hide the tool calls of this reply. Send a message instead.")
    return leaf.parent
