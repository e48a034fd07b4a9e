"""For middleware that looks for something in a reply's text, wherever the chunks happen to cut it."""

from collections.abc import Callable
from typing import Protocol

from agents.errors import BackendError
from agents.parts import Text, Thought
from agents.pipeline import Stream
from agents.updates import Progress


class Sieve(Protocol):
    async def feed(self, text: str, *, last: bool = False) -> str:
        """What may go out now. It holds back the rest, at most until the `last` piece."""


async def sift(stream: Stream, new_sieve: Callable[[], Sieve]) -> Stream:
    """Pass each stretch of text or of thought through a sieve of its own. The order of updates is kept."""
    kind: type[Text | Thought] | None = None
    sieve = new_sieve()
    while True:
        fault = None
        try:
            update = await anext(stream, None)
        except BackendError as error:  # The words that came before a fault still go out.
            update, fault = None, error
        if kind and not isinstance(update, kind | Progress):
            if rest := await sieve.feed("", last=True):
                yield kind(rest)
            kind, sieve = None, new_sieve()
        if fault:
            raise fault
        if update is None:
            return
        if not isinstance(update, Text | Thought):
            yield update
            continue
        kind = type(update)
        if text := await sieve.feed(update.text):
            yield kind(text)
