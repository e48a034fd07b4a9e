"""The sieves of the `guard` middleware. Each holds text back until it is known to be allowed."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from agents.cuts import safe_end
from agents.errors import RefusedError

if TYPE_CHECKING:
    from agents.middleware.guard.phrases import Phrases

LONGEST_WORD = 200
QUICK = 2000  # Characters that are searched in less time than it takes to stall the event loop.
PASSAGE = 500


@dataclass
class PhraseSieve:
    phrases: Phrases
    message: str
    _text: str = ""
    _sent: int = 0
    """How much of `_text` has gone out. It is kept so that the rest of its word is not taken for a word."""

    async def feed(self, text: str, *, last: bool = False) -> str:
        self._text += text
        return self._release(last) if len(self._text) < QUICK else await asyncio.to_thread(self._release, last)

    def _release(self, last: bool) -> str:
        text = self._text
        if (settled := self.phrases.settled(text, last=last)) is None:
            raise RefusedError(self.message)
        released, settled = text[self._sent : settled], max(settled, self._sent)
        tail = max(settled - LONGEST_WORD, 0)
        kept = tail + self.phrases.last_word(text[tail:settled])
        self._text, self._sent = text[kept:], settled - kept
        return released


@dataclass
class ModerationSieve:
    """A call for each chunk would be too many, so the text goes out in passages. Each is judged with the one before."""

    check: Callable[[str], Awaitable[None]]
    _before: str = ""
    _held: str = ""

    async def feed(self, text: str, *, last: bool = False) -> str:
        self._held += text
        if not self._held or (len(self._held) < PASSAGE and not last):
            return ""
        end = len(self._held) if last else safe_end(self._held, len(self._held) - 1)
        await self.check(self._before + self._held[:end])
        self._before, self._held = self._held[:end], self._held[end:]
        return self._before
