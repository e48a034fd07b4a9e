"""What was said before: the first context of every run."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from agents.messages import Message
from agents.pipeline import Handler, Request, Stream
from agents.updates import Omitted

# No backend's tokenizer is at hand, so these err on the high side for English, code and CJK alike.
BYTES_PER_TOKEN = 3
TOKENS_PER_IMAGE = 1500
TOKENS_PER_MESSAGE = 4

History = Callable[[], Awaitable[Sequence[Message]]]
"""Loads the earlier messages, oldest first. It is not called if agent middleware answers by itself."""


@dataclass(frozen=True)
class Recall:
    """Puts the history before the new messages, without the oldest turns where they would not fit."""

    history: History
    context_tokens: int | None
    vision: bool

    async def __call__(self, request: Request, call_next: Handler) -> Stream:
        earlier = await self.history()
        start = self._first_that_fits(earlier, request, self.context_tokens) if self.context_tokens else 0
        if start:
            yield Omitted(start)
        async for update in call_next(request.replace(messages=(*earlier[start:], *request.messages))):
            yield update

    def _first_that_fits(self, earlier: Sequence[Message], request: Request, window: int) -> int:
        """Where the newest whole turns that fit begin: a question and its answers stay or go together."""
        room = window - (request.options.max_tokens or min(window // 4, 4096))
        room -= _text_tokens(request.instructions) + sum(map(self._tokens, request.messages))
        start = len(earlier)
        for index in reversed(range(len(earlier))):
            room -= self._tokens(earlier[index])
            if room < 0:
                return start
            if earlier[index].role == "user":
                start = index
        return 0

    def _tokens(self, message: Message) -> int:
        images = len(message.images) if self.vision else 0
        return TOKENS_PER_MESSAGE + _text_tokens(message.text) + TOKENS_PER_IMAGE * images


def _text_tokens(text: str) -> int:
    return len(text.encode()) // BYTES_PER_TOKEN
