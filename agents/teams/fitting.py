"""The replies of the round so far are no history yet, and have to fit a speaker's window all the same."""

from msgspec.structs import replace

from agents import tokens
from agents.cuts import shortened
from agents.messages import Message
from agents.parts import Text
from agents.pipeline import Request

SHARE = 3 / 4


def fitted(request: Request) -> tuple[Message, ...]:
    """The request's messages, with each reply that is too long cut to an even share of the room."""
    sizes = {m.id: tokens.of_message(m, request) for m in request.messages if m.role == "assistant"}
    if not (request.context_tokens and sizes):
        return request.messages
    rest = tokens.of_request(request) - sum(sizes.values())
    room = max(int((tokens.for_prompt(request.context_tokens, request) - rest) * SHARE), 0)
    if sum(sizes.values()) <= room:
        return request.messages
    return tuple(
        _cut(m, room // len(sizes)) if sizes.get(m.id, 0) > room // len(sizes) else m for m in request.messages
    )


def _cut(reply: Message, room: int) -> Message:
    kept = shortened(reply.text, tokens.as_characters(room, reply.text))
    return replace(reply, parts=(Text(kept if kept == reply.text else f"{kept}\n[The rest is left out.]"),))
