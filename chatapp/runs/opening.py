"""The transaction that accepts a message or a decision: its turns and a run to write the reply, or nothing at all."""

from dataclasses import dataclass
from datetime import UTC
from uuid import UUID

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.translation import gettext as _
from msgspec.structs import replace

import agents
from agents import Message
from agents.teams.team import BESIDE, SEAT
from agents.user import zone_named
from chatapp import statements
from chatapp.catalog.models import Agent
from chatapp.conversations import branches, hearing
from chatapp.conversations.models import Conversation, Place, Status, Turn
from chatapp.conversations.models.conversations import TEMPORARY_LIFETIME
from chatapp.personal.models import Profile
from chatapp.rendering import sidebar
from chatapp.rendering.live import so_far
from chatapp.runs import approvals, casting, questions
from chatapp.runs.casting import Cast
from chatapp.runs.models import Run
from chatapp.runs.protocol import Accepted, Began, Decide, RefusalError, Refused, Retry, Send
from chatapp.usage import rules
from chatapp.usage.meter import Meter
from chatapp.usage.quotas import QuotaError

MAX_RUNS = 20
"""Of one person."""


@dataclass(frozen=True)
class Opening:
    user: User
    person: agents.User
    agent: agents.Agent | agents.Team
    meter: Meter
    run: Run
    conversation: Conversation
    question: Turn
    said: list[Message]
    """The question, and what a team has answered so far, as the agent gets them."""
    replies: list[Turn]
    """Those to write at once."""
    turns: list[Turn]
    """What the page has yet to see."""
    event: Began
    """It lacks the HTML of `turns`, which is made while the model is being asked."""


def html_of(turns: list[Turn], user: User) -> str:
    for turn in turns[-1].columns or turns[-1:]:
        turn.blocks = so_far(turn.message) if turn.status == Status.STREAMING else ()
    return render_to_string("chat/turns.html", {"turns": turns, "staff": user.is_staff, "is_addition": True})


def open_run(user: User, command: Send | Retry | Decide) -> Opening | Accepted | Refused:
    try:
        return _resume(user, command) if isinstance(command, Decide) else _open(user, command)
    except (RefusalError, QuotaError, IntegrityError) as error:
        if turn := Turn.objects.filter(pk=command.id, conversation__owner=user).first():  # It was sent before.
            return Accepted(command.id, turn.conversation.seq)
        if isinstance(error, RefusalError):
            return Refused(error.message, command.id, error.busy)
        if isinstance(error, QuotaError):
            return Refused(error.explanation, command.id)
        return Refused(_("The conversation changed at the same moment. Try again."), command.id)


@transaction.atomic
def _open(user: User, command: Send | Retry) -> Opening:
    picked = casting.usable(user, command.agent, _("Reload the page and pick another."))
    conversation = _conversation(user, command)
    changed = _leave(conversation.leaf, goes_on=isinstance(command, Send) and not command.replaces)
    if isinstance(command, Send):
        cast = casting.for_question(user, command.text, picked)
        said, answers = [questions.asked(user, conversation, command, cast.rows)], cast.first_replies()
    else:
        cast, said, answers = _another_try(user, conversation, command, picked)
    meter = _meter(user, command.time_zone, cast)
    meter.check(row.slug for row in cast.rows)
    # No model is to be asked for a title that the conversation has already, or that another column will give it.
    is_named = not said[0].depth and conversation.title != Conversation.title_from(said[0].message.text)
    for answer in answers[not is_named :]:
        answer.metadata["title"] = None
    replies = [Turn.after(said[-1], conversation, casting.picked(a, picked.slug), Status.STREAMING) for a in answers]
    if isinstance(command, Retry) or len(replies) > 1:
        branches.as_newest(replies)
    new = said if isinstance(command, Send) else []
    statements.insert(*new, *replies)
    shown = [*changed, *new, replies[0]]
    replies[0].columns = replies if len(replies) > 1 else ()
    return _begin(user, command.time_zone, cast, meter, picked.pk, said, replies, shown)


def _leave(leaf: Turn | None, *, goes_on: bool) -> list[Turn]:
    """Settle the last reply. It is returned if the page has to be given it again, above the new turns."""
    if not leaf or (leaf.status != Status.WAITING and BESIDE not in leaf.message.metadata):
        return []
    for waiting in (turn for turn in branches.abreast(leaf) if turn.status == Status.WAITING):
        approvals.abandon(waiting)
    if goes_on and BESIDE in leaf.message.metadata:
        branches.prefer(leaf)
    return branches.up_to(leaf)[-1:] if goes_on else []


def _another_try(
    user: User, conversation: Conversation, command: Retry, picked: Agent
) -> tuple[Cast, list[Turn], list[Message]]:
    """Who answers, after which turns, and in which empty replies. A team goes on from the turn that is tried again."""
    *said, old = questions.round_to(questions.replaceable(conversation, command.turn, "assistant"))
    cast = casting.for_question(user, "" if command.insists else said[0].message.text, picked)
    seat, team = old.message.metadata.get(SEAT), cast.agent
    is_mid_round = seat and seat["name"] == team.name and len(said) > 1
    instead = team.reply_instead(old.message) if is_mid_round and isinstance(team, agents.Team) else None
    first, *others = [instead] if instead else cast.first_replies()
    return cast, said if instead else said[:1], [replace(first, id=command.id), *others]


@transaction.atomic
def _resume(user: User, command: Decide) -> Opening | Accepted:
    conversation = _conversation(user, command)
    abreast = branches.abreast(conversation.leaf) if conversation.leaf else []
    reply = next((turn for turn in abreast if turn.pk == command.turn), None)
    if not approvals.decide(reply, command, user.get_username()):
        return Accepted(command.id, conversation.seq)
    assert reply
    assert conversation.leaf
    reply.conversation = conversation
    said = questions.round_to(reply)[:-1]
    cast = casting.for_reply(user, reply.message, said[0].message.text)
    (meter := _meter(user, command.time_zone, cast)).resume(reply.message.name)
    shown = branches.up_to(conversation.leaf)[-1:]
    shown[0].columns = abreast if len(abreast) > 1 else ()
    return _begin(user, command.time_zone, cast, meter, conversation.agent_id, said, [reply], shown)


def _begin(
    user: User,
    time_zone: str,
    cast: Cast,
    meter: Meter,
    picked: int | None,
    said: list[Turn],
    replies: list[Turn],
    shown: list[Turn],
) -> Opening:
    if Run.count_of(user.pk) >= MAX_RUNS:
        problem = _("You can have %(count)d replies written at once. Wait for one to end, or stop it.")
        raise RefusalError(problem % {"count": MAX_RUNS})
    conversation, now = replies[0].conversation, timezone.now()
    seq, conversation.active_at = conversation.seq + 1, now
    values: dict[str, object] = {"leaf": shown[-1].pk, "agent": picked, "seq": seq, "active_at": now}
    if conversation.is_temporary:
        values["expires_at"] = now + TEMPORARY_LIFETIME
    elif conversation.place == Place.ARCHIVED:
        values["place"] = conversation.place = Place.LISTED
    statements.update(Conversation, conversation.pk, **values)

    event = Began(seq, shown[0].parent_id, "", sidebar.row(conversation))
    heard = [hearing.heard(turn.message, replies[0].message.name) for turn in said]
    person = _person(user, time_zone, cast)
    return Opening(
        user, person, cast.agent, meter, Run.begin(replies[0]), conversation, said[0], heard, replies, shown, event
    )


def _person(user: User, time_zone: str, cast: Cast) -> agents.User:
    """A browser that hides its zone, or names one that this machine lacks, still gets its answer."""
    name = user.get_full_name() or user.get_username()
    barred = Agent.objects.barred_to(user) if cast.delegates else frozenset[str]()
    return agents.User(name, zone_named(time_zone) or UTC, str(user.pk), Profile.instructions_of(user), barred)


def _meter(user: User, time_zone: str, cast: Cast) -> Meter:
    return Meter(rules.as_new_as(cast.rows[0]), "chat", user, cast.agent.name, zone_named(time_zone))


def _conversation(user: User, command: Send | Retry | Decide) -> Conversation:
    for conversation in _locked(user.pk, command.conversation):
        if conversation.leaf_id and not conversation.leaf:  # It changed during the wait for the lock, after the join.
            return _conversation(user, command)
        if branches.is_live(conversation.leaf):
            raise RefusalError(_("A reply is still being written."), busy=True)
        return conversation
    if not isinstance(command, Send) or command.existing:
        raise RefusalError(_("This conversation has been deleted."))
    place = Place.TEMPORARY if command.temporary else Place.LISTED
    return user.conversations.create(pk=command.conversation, title=Conversation.title_from(command.text), place=place)


@statements.prepared
def _locked(owner_id: int, pk: UUID) -> QuerySet[Conversation]:
    return Conversation.objects.select_for_update(of=["self"]).select_related("leaf").filter(owner=owner_id, pk=pk)
