"""Who answers a question: those whom it mentions as @name, or else the agent or team that is picked."""

import re
from dataclasses import dataclass

from django.contrib.auth.models import User
from django.utils.translation import gettext as _
from msgspec.structs import replace

import agents
from agents import Message
from agents.teams.team import MAX_MEMBERS, SEAT
from agents.tools.agent import Delegate
from chatapp.catalog.configured import SettingError
from chatapp.catalog.models import Agent
from chatapp.conversations.models.turns import PICKED
from chatapp.runs.protocol import RefusalError

MENTIONED = ""
"""The name of the team that several mentions make."""

_CODE = re.compile(
    r"(```|~~~)(?s:.*?)(?:\1|\Z)|(`++)[^\n]{1,2000}?\2|^(?: {4}|\t).*"
    r"|^@.*(?=\n(?:@.*\n){0,9}(?:async def|def|class) \w+[(:])",  # A decorator that was pasted without a fence.
    re.MULTILINE,
)
# What may stand around a name. It is not part of an address, a path or a call.
_BEFORE, _AFTER = r"@(?<![A-Za-z0-9_/@=+-]@)", r"(?![A-Za-z0-9_(/@-]|\.[A-Za-z0-9])"


@dataclass(frozen=True)
class Cast:
    rows: list[Agent]
    agent: agents.Agent | agents.Team

    def first_replies(self) -> list[Message]:
        return self.agent.first_replies() if isinstance(self.agent, agents.Team) else [self.agent.blank_reply()]

    @property
    def delegates(self) -> bool:
        speakers = self.agent.members if isinstance(self.agent, agents.Team) else [self.agent]
        return any(isinstance(tool, Delegate) for speaker in speakers for tool in speaker.tools)


def for_question(user: User, text: str, otherwise: Agent) -> Cast:
    return _cast(_mentioned(user, text) or [otherwise])


def for_reply(user: User, reply: Message, question: str) -> Cast:
    """Those who began this reply, to carry on with it."""
    slug = reply.metadata[SEAT]["name"] if SEAT in reply.metadata else reply.name
    advice = _("Send a message to another, which closes this call.")
    rows = _mentioned(user, question) if slug == MENTIONED else []
    return _cast(rows if len(rows) > 1 else [usable(user, slug or reply.name, advice)])


def usable(user: User, slug: str, advice: str) -> Agent:
    try:
        row = Agent.objects.current(slug, user)
        row.build()  # It is kept, and now is the time to learn that it cannot be built.
    except Agent.DoesNotExist:
        raise RefusalError(_("That agent is no longer available to you.") + f" {advice}") from None
    except SettingError as error:
        detail = f" {error}" if user.is_staff else ""
        raise RefusalError(_(agents.Cause.SETUP.explanation) + detail) from None
    return row


def picked(reply: Message, slug: str) -> Message:
    return (
        reply
        if reply.name == slug and SEAT not in reply.metadata
        else replace(reply, metadata={**reply.metadata, PICKED: slug})
    )


def _cast(rows: list[Agent]) -> Cast:
    if len(rows) == 1:
        return Cast(rows, rows[0].built)
    members = [row.built for row in rows if isinstance(row.built, agents.Agent)]
    if not len(members) == len(rows) <= MAX_MEMBERS:
        raise RefusalError(_("A message can mention one team, or up to %(count)d agents.") % {"count": MAX_MEMBERS})
    return Cast(rows, agents.Team(members=members, name=MENTIONED))


def _mentioned(user: User, text: str) -> list[Agent]:
    """A name that is no agent of theirs is only a word."""
    if "@" not in text or not re.search(_BEFORE, text):
        return []
    offered = list(Agent.objects.usable_by(user).values_list("name", "slug"))
    slugs = {name.lower(): slug for name, slug in offered} | {slug.lower(): slug for _name, slug in offered}
    names = "|".join(map(re.escape, sorted(slugs, key=len, reverse=True)))
    found = re.findall(f"{_BEFORE}({names}){_AFTER}", _CODE.sub(" ", text).lower())
    return [usable(user, slug, "") for slug in dict.fromkeys(slugs[name] for name in found if name)]
