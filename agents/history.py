"""What was said before: the first context of every run."""

from collections.abc import Awaitable, Callable, Sequence

from agents.messages import Message
from agents.pipeline import Handler, Request, Stream
from agents.updates import Omitted

# No backend's tokenizer is at hand, so these err on the high side for English, code and CJK alike.
BYTES_PER_TOKEN = 3
TOKENS_PER_IMAGE = 1500
TOKENS_PER_MESSAGE = 4

History = Callable[[], Awaitable[Sequence[Message]]]
"""Loads the earlier messages, oldest first. It is not called if agent middleware answers by itself."""


async def recall(history: History, context_tokens: int | None, request: Request, call_next: Handler) -> Stream:
    """Put the history before the new messages, without the oldest turns where they would not fit."""
    earlier = await history()
    start = 0 if context_tokens is None else _first_that_fits(earlier, _room(request, context_tokens))
    if start:
        yield Omitted(start)
    async for update in call_next(request.replace(messages=(*earlier[start:], *request.messages))):
        yield update


def _room(request: Request, context_tokens: int) -> int:
    for_reply = request.options.max_tokens or min(context_tokens // 4, 4096)
    instructions = len(request.instructions.encode()) // BYTES_PER_TOKEN
    return context_tokens - for_reply - instructions - sum(map(_tokens, request.messages))


def _first_that_fits(messages: Sequence[Message], room: int) -> int:
    """Where the newest whole turns that fit begin: a question and its answers stay or go together."""
    start = len(messages)
    for index in reversed(range(len(messages))):
        room -= _tokens(messages[index])
        if room < 0:
            return start
        if messages[index].role == "user":
            start = index
    return 0


def _tokens(message: Message) -> int:
    text = len(message.text.encode()) // BYTES_PER_TOKEN
    return TOKENS_PER_MESSAGE + text + TOKENS_PER_IMAGE * len(message.images)
