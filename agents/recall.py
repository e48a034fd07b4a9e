"""Puts as much of the history before the new messages as the model's window holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from agents import tokens
from agents.errors import BackendError, Cause
from agents.history import History
from agents.messages import Message
from agents.parts import Part, ToolResult, Update
from agents.perspective import WITHHELD
from agents.pipeline import Handler, Request, Stream
from agents.translation import translatable as _
from agents.updates import Remember, WasThought, Window, fold

# Backends cache a prompt by its beginning. A full window is therefore cut back further than it has to be, and then
# begins with the same message for many turns.
FILL_AFTER_CUT = 0.75
FIRST_READ = 16
FIRST_READ_IF_UNLIMITED = 256  # All will be wanted, unless an overflow has moved the start.
# After each overflow that the backend reports, this much of what was first sent is kept.
KEPT_AFTER_OVERFLOW = (1 / 2, 1 / 4, 1 / 16, 0)

STAND_IN = "stand_in"
"""A reply whose metadata has this key was asked of another model, whose window says nothing about the agent's own."""


class NoRoomError(BackendError):
    """Raised from inside the history layer, for it to leave out more and carry on."""

    def __init__(self) -> None:
        super().__init__(Cause.OVERFLOW)
        self.explanation = _("Older messages had to make room for the tools' results.")


@dataclass(frozen=True)
class Recall:
    use: ClassVar[str] = "history"

    reserved_tokens: int = 0

    async def __call__(self, request: Request, call_next: Handler) -> Stream:
        history = request.history or History(0)
        earlier = fitting = await self._fitting(history, request)
        shares = iter(KEPT_AFTER_OVERFLOW)
        while True:
            if request.context_tokens or len(earlier) < history.length:
                yield _window(request, history, earlier)
            updates: list[Update] = []
            try:
                recalled = request.replace(messages=earlier + request.messages, omitted=history.length - len(earlier))
                async for update in call_next(recalled):
                    updates.append(update)
                    yield update
                return
            except BackendError as error:
                if error.cause != Cause.OVERFLOW or _ends_in_mid_answer(updates):
                    raise
                sent = _size(fitting, request)
                smaller = (_newest_turns(fitting, int(sent * share), request) for share in shares)
                shorter = next((kept for kept in smaller if len(kept) < len(earlier)), None)
                if shorter is None:
                    # The history was not at fault, so later turns keep it. If the question was, they go without it.
                    yield _window(request, history, fitting)
                    reply = fold(request.reply, updates)
                    is_answered = request.messages[-1:] != tuple(request.questions[-1:])  # By a team's earlier speaker.
                    if not (reply.parts or is_answered or STAND_IN in reply.metadata):
                        yield Remember(WITHHELD, True)
                    raise
            # Tools may have run already. The loop carries on from the reply so far, and runs none of them again.
            earlier, request = shorter, request.replace(reply=fold(request.reply, updates))

    async def _fitting(self, history: History, request: Request) -> tuple[Message, ...]:
        earlier = await history.since(
            history.length - (FIRST_READ if request.context_tokens else FIRST_READ_IF_UNLIMITED)
        )
        start = await _last_start(request, history, earlier)
        if not request.context_tokens:
            return await history.since(start)
        room = tokens.for_prompt(request.context_tokens, request) - tokens.of_request(request) - self.reserved_tokens
        while (size := _size(earlier, request)) <= room and len(earlier) < history.length - start:
            likely_to_fit = min(len(earlier) * room // size + 1, len(earlier) * 8)
            earlier = await history.since(max(history.length - likely_to_fit, start))
        earlier = earlier[max(len(earlier) - (history.length - start), 0) :]
        if len(earlier) == history.length - start and _size(earlier, request) <= room:
            return earlier
        roomy = _newest_turns(earlier, int(room * FILL_AFTER_CUT), request)
        return roomy or _newest_turns(earlier, room, request)


async def _last_start(request: Request, history: History, recent: Sequence[Message]) -> int:
    """Where the window began the last time that this agent was asked, if it is still the same window."""
    for message in reversed((*recent, request.reply)):
        about = message.metadata
        if message.name == request.agent and (window := about.get("window")):
            if about.get(WITHHELD) or STAND_IN in about:
                continue
            start = int(window["omitted"])
            if (window["model"], window["size"]) != (request.model, request.context_tokens) or not start:
                break
            # A caller that trims its own history has moved the positions.
            kept = (*await history.since(min(start, history.length)), *request.messages)
            return start if kept and str(kept[0].id) == window["first"] else 0
    return 0


def _newest_turns(earlier: tuple[Message, ...], room: int, request: Request) -> tuple[Message, ...]:
    """A question and its answers stay or go together, and a call is in one message with its result."""
    start = len(earlier)
    for index, size in reversed(list(enumerate(tokens.of_each(earlier, request)))):
        if (room := room - size) < 0:
            break
        if earlier[index].role == "user":
            start = index
    return earlier[start:]


def _size(messages: Sequence[Message], request: Request) -> int:
    return sum(tokens.of_each(messages, request))


def _window(request: Request, history: History, earlier: tuple[Message, ...]) -> Window:
    omitted = history.length - len(earlier)
    first = next((str(message.id) for message in earlier + request.messages if message.name), "") if omitted else ""
    used = tokens.of_request(request) + _size(earlier, request)
    return Window(request.model, request.context_tokens, used, omitted, first)


def _ends_in_mid_answer(updates: Sequence[Update]) -> bool:
    """Whether the call that failed had said something, which another call would repeat."""
    last = next((update for update in reversed(updates) if isinstance(update, Part | WasThought)), None)
    return last is not None and not isinstance(last, ToolResult | WasThought)
