"""Keeps the conversation that a remote agent holds in step with ours."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import aclosing, contextmanager
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any, ClassVar

import msgspec

from agents.components import Connector
from agents.errors import BackendError, Cause
from agents.links import Link
from agents.messages import Message
from agents.parts import Text
from agents.pipeline import Request, Stream
from agents.remote.briefing import Content, briefing
from agents.translation import translatable as _
from agents.updates import Notice

_UNHEARD = (Cause.UNREACHABLE, Cause.AUTH, Cause.RATE_LIMIT, Cause.QUOTA)
_WORDING = {
    Cause.AUTH.explanation: _("The remote agent refused Parley's credentials, or wants some."),
    Cause.NOT_FOUND.explanation: _("The remote agent was not found at this address."),
    Cause.UNREADABLE.explanation: _("The remote agent sent something that is not an answer."),
    Cause.QUOTA.explanation: _("The account with the remote agent is out of credit or quota."),
    Cause.RATE_LIMIT.explanation: _("The remote agent is getting too many requests and has hit its rate limit."),
    Cause.FILTERED.explanation: _("The remote agent's content filter blocked this."),
    Cause.REJECTED.explanation: _("The remote agent rejected the request."),
    Cause.UNAVAILABLE.explanation: _("The remote agent is unavailable or had an error."),
    Cause.UNREACHABLE.explanation: _("The remote agent could not be reached."),
    Cause.TIMEOUT.explanation: _("The remote agent took too long to answer."),
    Cause.DROPPED.explanation: _("The connection to the remote agent was lost before the reply ended."),
}


class ForgottenError(BackendError):
    """The remote agent no longer has the conversation. Raised before its first word, this has a new one begun."""

    def __init__(self, detail: str) -> None:
        super().__init__(Cause.NOT_FOUND, detail)


@dataclass
class Turn:
    """One message to a remote agent."""

    request: Request
    content: list[Content]
    link: Link
    is_sent: bool = False
    is_linked: bool = False
    is_deleted: bool = False
    """Our own conversation was gone when `remember` was last called."""

    @property
    def state(self) -> Mapping[str, Any]:
        """What `remember` was given in the turn before. It is empty in a new conversation."""
        return self.link.state

    def sending(self, **about: str) -> None:
        """Call this just before the message leaves, with what an admin should see besides its content."""
        self.is_sent = True
        if self.request.step:
            content = [
                p.text if isinstance(p, Text) else p.url or f"[{p.name}, {len(p.data):,} bytes]" for p in self.content
            ]
            self.request.step.note_sent(msgspec.json.encode({**about, "content": content}))

    async def remember(self, **state: Any) -> None:
        """Call this as soon as the agent has the message, and whenever the state changes."""
        if not self.is_linked or state != self.link.state:
            self.link.state, self.is_linked = state, True
            self.is_deleted = not await self.request.links.put(self.request.reply.id, self.link)


class Remote(Connector, frozen=True, kw_only=True):
    is_remote = True
    takes_tools = False
    ignores = frozenset({"model", "temperature", "max_tokens", "reasoning_effort", "context_tokens"})

    takes_instructions: ClassVar[bool] = False
    """If not, they go in the message, whenever they have changed."""

    def converse(self, turn: Turn) -> Stream:
        """Send the turn's content, and yield the answer. Closing the stream stops the agent's work."""
        raise NotImplementedError

    @classmethod
    def erase(cls, state: Mapping[str, Any]) -> None:
        """Delete whatever this machine holds of a conversation."""

    async def models(self) -> list[str]:
        return []

    async def __call__(self, request: Request) -> Stream:
        if request.purpose != "reply":
            raise BackendError(Cause.UNSUPPORTED, f"A remote agent gives no {request.purpose}.")
        if request.tools:
            yield Notice(_("A remote agent has its own tools, so it was offered no others."))
        with self.explained():
            try:
                async with aclosing(self._take_turn(request)) as updates:
                    async for update in updates:
                        yield update
            except ForgottenError:
                async with aclosing(self._take_turn(request)) as updates:
                    async for update in updates:
                        yield update

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Errors speak of an agent and not of a model, and hold no secret."""
        try:
            yield
        except BackendError as error:
            error.detail = self.without_secrets(error.detail)
            error.explanation = _WORDING.get(error.explanation, error.explanation)
            raise

    async def _take_turn(self, request: Request) -> Stream:
        known = (*(request.history.loaded if request.history else ()), *request.messages)
        taken = await request.links.take([m.id for m in known if m.role == "assistant" and m.name == request.agent])
        origin = f"{request.origin} {request.user.id}"
        placeholders = {name: _digest(value) for name, value in request.placeholders.items()}
        if taken and taken[1].origin == origin and taken[1].state and _agree(taken[1].placeholders, placeholders):
            last, link = taken
            heard = {message.id for message in known[: [message.id for message in known].index(last) + 1]}
            # A value that the agent gave itself comes back as a placeholder, so it has to hear which is which.
            new = placeholders.keys() - link.placeholders.keys()
            heard -= {m.id for m in request.messages if m.id == last and any(name in m.text for name in new)}
        else:
            taken, link, heard = None, Link(self.use, origin), set()
        news = [message for message in request.messages if message.id not in heard]
        if not taken and _has_spoken(request.agent, news):
            yield Notice(_("The remote agent began a new conversation, and was told the earlier messages."))
        instructions = _digest(request.instructions)
        is_instructed = self.takes_instructions or link.instructions == instructions
        content = briefing(request, news, "" if is_instructed else request.instructions)
        changes = {"instructions": instructions, "placeholders": link.placeholders | placeholders}
        turn = Turn(request, content, msgspec.structs.replace(link, **changes))
        try:
            async with aclosing(self.converse(turn)) as updates:
                async for update in updates:
                    yield update
        except BackendError as error:
            if isinstance(error, ForgottenError) or error.cause == Cause.OVERFLOW:
                taken = None
                await request.links.take([request.reply.id])
            turn.is_sent = turn.is_sent and error.cause not in _UNHEARD
            raise
        finally:
            if taken and not (turn.is_sent or turn.is_linked):  # Nothing has happened over there.
                await request.links.put(*taken)


def _has_spoken(agent: str, messages: Sequence[Message]) -> bool:
    return any(message.role == "assistant" and message.name == agent and message.parts for message in messages)


def _agree(before: Mapping[str, str], now: Mapping[str, str]) -> bool:
    """The agent remembers placeholders. If one now stands for another value, its answer would be filled in wrongly."""
    return all(before.get(name, value) == value for name, value in now.items())


def _digest(text: str) -> str:
    return blake2b(text.encode(), digest_size=8).hexdigest()
