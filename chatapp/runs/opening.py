"""The transaction that accepts a message or a decision: its turns and a run to write the reply, or nothing at all."""

from dataclasses import dataclass
from datetime import UTC

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.translation import gettext as _
from msgspec.structs import replace

import agents
from agents import Message
from agents.user import zone_named
from chatapp import database
from chatapp.catalog.configured import SettingError
from chatapp.catalog.models import Agent
from chatapp.conversations import branches, hearing
from chatapp.conversations.models import Conversation, Place, Status, Turn
from chatapp.conversations.models.conversations import TEMPORARY_LIFETIME
from chatapp.personal.models import Profile
from chatapp.rendering import sidebar
from chatapp.rendering.live import so_far
from chatapp.runs import approvals, questions
from chatapp.runs.models import Run
from chatapp.runs.protocol import Accepted, Began, Decide, RefusalError, Refused, Retry, Send

_LOCKING = Conversation.stored.select_for_update(of=["self"]).select_related("leaf")


@dataclass(frozen=True)
class Opening:
    user: User
    person: agents.User
    agent: agents.Agent
    run: Run
    question: Turn
    asked: Message
    """The question as the agent gets it."""
    reply: Turn
    turns: list[Turn]
    event: Began
    """It lacks the HTML of `turns` where that may take long, as a diagram does, for others are waiting to write."""


def html_of(turns: list[Turn]) -> str:
    live = so_far(turns[-1].message)
    return "".join(render_to_string("chat/turn.html", {"turn": turn, "live": live, "progress": None}) for turn in turns)


def open_run(user: User, command: Send | Retry | Decide) -> Opening | Accepted | Refused:
    try:
        return _resume(user, command) if isinstance(command, Decide) else _open(user, command)
    except (RefusalError, IntegrityError) as error:
        if turn := Turn.objects.filter(pk=command.id, conversation__owner=user).first():  # It was sent before.
            return Accepted(command.id, turn.conversation.seq)
        if isinstance(error, RefusalError):
            return Refused(error.message, command.id, error.busy)
        return Refused(_("The conversation changed at the same moment. Try again."), command.id)


@transaction.atomic
def _open(user: User, command: Send | Retry) -> Opening:
    agent = _agent(user, command.agent, _("Reload the page and pick another."))
    conversation = _conversation(user, command)
    leaf, changed = conversation.leaf, []
    if leaf and leaf.status == Status.WAITING:
        approvals.abandon(leaf)
        changed = branches.up_to(leaf)[-1:]
    if isinstance(command, Send):
        question = questions.asked(user, conversation, command, agent)
    else:
        question = questions.answered_by(conversation, command.turn)
    answer = Message(agent.slug, metadata={"label": agent.name})
    if not question.depth and conversation.title != Conversation.title_from(question.message.text):
        answer.metadata["title"] = None  # It has one, so no model is to be asked.
    if isinstance(command, Send):
        new = [question, Turn.after(question, conversation, answer, Status.STREAMING)]
    else:
        new = [branches.beside(Turn.after(question, conversation, replace(answer, id=command.id), Status.STREAMING))]
    Turn.objects.bulk_create(new)
    shown = [turn for turn in changed if turn.pk == new[0].parent_id] + new
    return _begin(user, command.time_zone, conversation, agent, shown)


@transaction.atomic
def _resume(user: User, command: Decide) -> Opening | Accepted:
    conversation = _conversation(user, command)
    reply = conversation.leaf
    if not approvals.decide(reply, command, user.get_username()):
        return Accepted(command.id, conversation.seq)
    assert reply
    agent = _agent(user, reply.message.name, _("Send a message to another, which closes this call."))
    return _begin(user, command.time_zone, conversation, agent, branches.up_to(reply)[-1:])


def _begin(user: User, time_zone: str, conversation: Conversation, agent: Agent, turns: list[Turn]) -> Opening:
    """Start the last of these turns, which are what the page has yet to see."""
    reply, seq, now = turns[-1], conversation.seq + 1, timezone.now()
    values: dict[str, object] = {"leaf": reply.pk, "agent": agent.pk, "seq": seq, "active_at": now}
    if conversation.is_temporary:
        values["expires_at"] = now + TEMPORARY_LIFETIME
    elif conversation.place == Place.ARCHIVED:
        values["place"] = conversation.place = Place.LISTED
    database.update(Conversation, conversation.pk, **values)
    conversation.active_at, reply.conversation = now, conversation

    has_markdown = any(turn.message.role == "assistant" and turn.message.parts for turn in turns)
    event = Began(seq, turns[0].parent_id, "" if has_markdown else html_of(turns), sidebar.row(conversation))
    assert reply.parent
    asked = hearing.heard(reply.parent.message, conversation.pk, agent.slug)
    return Opening(
        user, _person(user, time_zone), agent.built, Run.begin(reply), reply.parent, asked, reply, turns, event
    )


def _person(user: User, time_zone: str) -> agents.User:
    """A browser that hides its zone, or names one that this machine lacks, still gets its answer."""
    name = user.get_full_name() or user.get_username()
    return agents.User(name, zone_named(time_zone) or UTC, str(user.pk), Profile.instructions_of(user))


def _agent(user: User, slug: str, advice: str) -> Agent:
    try:
        row = Agent.objects.current(slug, user)
        _built = row.built  # It is kept, and now is the time to learn that it cannot be built.
    except Agent.DoesNotExist:
        raise RefusalError(_("That agent is no longer available to you.") + f" {advice}") from None
    except SettingError as error:
        detail = f" {error}" if user.is_staff else ""
        raise RefusalError(_(agents.Cause.SETUP.explanation) + detail) from None
    return row


def _conversation(user: User, command: Send | Retry | Decide) -> Conversation:
    # A UUID finds one row at most, and each condition or order that the ORM has to build delays the first word.
    for conversation in _LOCKING.filter(pk=command.conversation):
        if conversation.owner_id != user.pk or conversation.is_deleted:
            break
        if conversation.leaf and conversation.leaf.status == Status.STREAMING:
            raise RefusalError(_("A reply is still being written."), busy=True)
        return conversation
    if not isinstance(command, Send) or command.existing:
        raise RefusalError(_("This conversation has been deleted."))
    place = Place.TEMPORARY if command.temporary else Place.LISTED
    return user.conversations.create(pk=command.conversation, title=Conversation.title_from(command.text), place=place)
