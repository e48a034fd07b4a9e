"""A team keeps no state. Each reply says where in the round it stands, so a round can go on from any stored reply."""

from collections.abc import AsyncGenerator, Iterable, Sequence
from contextlib import aclosing
from functools import partial
from typing import Literal, Unpack, get_args
from uuid import UUID

import msgspec
from msgspec.structs import replace

from agents.agent import Agent
from agents.calls import waiting
from agents.circumstances import Context, opening
from agents.components import Provider
from agents.errors import RunError
from agents.messages import Message
from agents.model_call import unfit_for_remote
from agents.parts import Update
from agents.pipeline import Middleware, Request, Stream, chain
from agents.teams.fitting import fitted
from agents.teams.moderation import NEXT, Moderation
from agents.teams.together import together
from agents.translation import translatable as _
from agents.updates import Notice, fold

Mode = Literal["round-robin", "moderated", "compare"]

MAX_MEMBERS = 8
MAX_ROUNDS = 10

SEAT = "team"
"""This key of a reply's metadata holds its team's `name`, and its `turn` in the answer to one question, from 0."""
BESIDE = "beside"
"""Replies that were written side by side have the same value under this key."""

ROLE = (
    "You are {name}, in a conversation with the user and with {others}. Their messages begin with their name in"
    " brackets. Speak only for yourself, and do not put your name before your words."
)


class Team(msgspec.Struct, frozen=True, kw_only=True):
    """Its instructions, middleware and providers are added to each member's own, and its middleware goes outside."""

    members: Sequence[Agent]
    name: str = "team"
    label: str = ""
    description: str = ""
    mode: Mode = "round-robin"
    rounds: int = 1
    """For each question. A round has as many turns as there are members, whoever a moderator gives them to."""
    moderator: Agent | None = None
    """Its model picks the speakers of a moderated team. By default it is the first member that has a model."""
    instructions: str = ""
    middleware: Sequence[Middleware] = ()
    providers: Sequence[Provider] = ()
    chat_middleware: Sequence[Middleware] = ()
    function_middleware: Sequence[Middleware] = ()

    def __post_init__(self) -> None:
        names = [member.name for member in self.members]
        if not 0 < len(set(names)) == len(names) <= MAX_MEMBERS:
            raise ValueError(f"members must be up to {MAX_MEMBERS} agents, each with a name of its own.")
        if self.mode not in get_args(Mode):
            raise ValueError(f"mode must be one of {', '.join(get_args(Mode))}.")
        if not 1 <= self.rounds <= (1 if self.mode == "compare" else MAX_ROUNDS):
            raise ValueError(f"rounds must be from 1 to {MAX_ROUNDS}, and 1 for a team that compares.")
        if self.mode == "moderated" and not self._chair:
            raise ValueError("moderator must be an agent with a model, and no remote one.")
        has_remote = any(member.is_remote for member in self.members)
        if has_remote and (problem := unfit_for_remote([*self.chat_middleware, *self.function_middleware])):
            raise ValueError(problem)

    async def run(self, *messages: str | Message, **context: Unpack[Context]) -> list[Message]:
        """Answer `messages` with a reply for each turn. If the last is waiting for approval, so is the team."""
        return folded([pair async for pair in self.stream(*messages, **context)])

    async def stream(
        self, *messages: str | Message, **context: Unpack[Context]
    ) -> AsyncGenerator[tuple[Message, Update]]:
        """Each update, with the reply that it adds to as that began. With a `reply`, the team carries on from it."""
        replies = [context["reply"]] if "reply" in context else self.first_replies()
        while replies:
            streams = [self.speak(*messages, **context | {"reply": reply}) for reply in replies]
            updates: list[Update] = []
            async with aclosing(together(streams)) as merged:
                async for index, update in merged:
                    updates.append(update)
                    yield replies[index], update
            if self.mode == "compare":
                return
            messages = (*messages, said := fold(replies[0], updates))
            replies = [following] if (following := self.reply_after(said)) else []

    def first_replies(self) -> list[Message]:
        """Empty ones, to be written at once."""
        if self.mode != "compare":
            return [self._seated(None if self.mode == "moderated" else self.members[0], 0)]
        replies = [self._seated(member, turn) for turn, member in enumerate(self.members)]
        return [replace(reply, metadata={**reply.metadata, BESIDE: str(replies[0].id)}) for reply in replies]

    def reply_after(self, reply: Message) -> Message | None:
        """The empty reply that follows this one, unless it is now a person's turn."""
        turn = turn_of(reply) + 1
        has_failed = reply.is_empty or reply.metadata.get("finish") == "filtered"
        if self.mode == "compare" or turn >= self.turns or has_failed or waiting(reply):
            return None
        if self.mode == "round-robin":
            return self._seated(self.members[turn % len(self.members)], turn)
        return self._seated(member, turn) if (member := self._member(reply.metadata.get(NEXT))) else None

    def reply_instead(self, reply: Message) -> Message | None:
        """An empty reply for another try at this one's turn, if its speaker is still a member."""
        member = self._member(reply.name)
        return self._seated(member, turn_of(reply)) if member else None

    def speak(self, *messages: str | Message, **context: Unpack[Context]) -> Stream:
        """Write one `reply`. The messages are the question, and the replies that it has had so far."""
        request = opening(messages, context, model="", agent=context["reply"].name)
        layers = []
        if self.mode == "moderated" and self._chair:
            chair = self._equipped(replace(self._chair, instructions=""))
            layers = [Moderation(chair, self.members, self.turns - turn_of(request.reply) - 1)]
        return chain(layers, partial(self._take_turn, context), request)

    @property
    def turns(self) -> int:
        return self.rounds * len(self.members)

    @property
    def _chair(self) -> Agent | None:
        candidates = [self.moderator] if self.moderator else self.members
        return next((agent for agent in candidates if not agent.is_remote), None)

    def _member(self, name: object) -> Agent | None:
        return next((member for member in self.members if member.name == name), None)

    def _seated(self, member: Agent | None, turn: int) -> Message:
        """Until the moderator has picked a speaker, the reply is in the team's own name."""
        reply = member.blank_reply() if member else Message(self.name, metadata={"label": self.label or self.name})
        return replace(reply, metadata={**reply.metadata, SEAT: {"name": self.name, "turn": turn}})

    async def _take_turn(self, context: Context, request: Request) -> Stream:
        if not (member := self._member(request.reply.name)):
            raise RunError(_("This speaker is no longer in the team."))
        others = ", ".join(other.name for other in self.members if other is not member)
        role = ROLE.format(name=member.name, others=others) if others and self.mode != "compare" else ""
        context = context | {"reply": request.reply, "history": request.history, "trace": request.step}
        member = self._equipped(member, role)
        if (messages := fitted(member.request(*request.messages, **context))) != request.messages:
            yield Notice(_("The replies before this one did not fit its window, and were shortened for it."))
        async with aclosing(member.stream(*messages, **context)) as updates:
            async for update in updates:
                yield update

    def _equipped(self, member: Agent, role: str = "") -> Agent:
        return replace(
            member,
            instructions="\n\n".join(filter(None, [member.instructions, self.instructions, role])),
            middleware=_joined(self.middleware, member.middleware),
            providers=_joined(self.providers, member.providers),
            chat_middleware=_joined(self.chat_middleware, member.chat_middleware),
            function_middleware=_joined(self.function_middleware, member.function_middleware),
        )


def turn_of(reply: Message) -> int:
    return int(reply.metadata[SEAT]["turn"])


def folded(stream: Iterable[tuple[Message, Update]]) -> list[Message]:
    """The replies that a team's stream adds up to, in the order of their turns."""
    written: dict[UUID, tuple[Message, list[Update]]] = {}
    for reply, update in stream:
        written.setdefault(reply.id, (reply, []))[1].append(update)
    return sorted((fold(reply, updates) for reply, updates in written.values()), key=turn_of)


def _joined[T](outer: Sequence[T], own: Sequence[T]) -> tuple[T, ...]:
    return (*(layer for layer in outer if layer not in own), *own)
