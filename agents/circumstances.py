"""What a run can be given besides its new messages."""

from collections.abc import Sequence
from typing import Any, TypedDict

from agents.history import History
from agents.ledger import Ledger
from agents.library import LIBRARY, Library
from agents.links import GRANTS, LINKS, Grants, Links
from agents.memories import MEMORIES, Memories
from agents.messages import Message
from agents.pipeline import Middleware, Request
from agents.trace import Step
from agents.user import User

ANYONE = User()


class Context(TypedDict, total=False):
    history: History | Sequence[Message] | None
    reply: Message
    """The message to add to, such as one whose calls have been decided."""
    user: User
    attended: bool
    is_hearsay: bool
    meter: Middleware | None
    ledger: Ledger
    links: Links
    grants: Grants
    library: Library
    memories: Memories | None
    """With `None`, the `memory` provider neither recalls nor saves."""
    trace: Step | None


def opening(messages: Sequence[str | Message], context: Context, **settings: Any) -> Request:
    """The request for these messages, with the settings of whoever is to answer."""
    history = context.get("history")
    return Request(
        messages=tuple([Message.user(m) if isinstance(m, str) else m for m in messages]),
        reply=context["reply"],
        history=History.of(history) if isinstance(history, Sequence) else history,
        user=context.get("user", ANYONE),
        attended=context.get("attended", True),
        is_hearsay=context.get("is_hearsay", False),
        meter=context.get("meter"),
        links=context.get("links", LINKS),
        grants=context.get("grants", GRANTS),
        library=context.get("library", LIBRARY),
        memories=context.get("memories", MEMORIES),
        step=context.get("trace"),
        **settings,
    )


def handed_on(request: Request) -> Context:
    """For another agent that works within this request, for the same person and in the same trace."""
    return Context(
        user=request.user,
        attended=request.attended,
        meter=request.meter,
        links=request.links,
        grants=request.grants,
        library=request.library,
        memories=request.memories,
        trace=request.step,
    )
