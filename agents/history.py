"""What was said before, read from its end and only as far back as someone asks."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Self

from agents.messages import Message

Loader = Callable[[int], Awaitable[Sequence[Message]]]
"""Gives that many messages from just before those that it has already given, oldest first."""


class History:
    def __init__(self, length: int, load: Loader | None = None) -> None:
        self.length, self._load = length, load
        self._loaded: tuple[Message, ...] = ()

    @classmethod
    def of(cls, messages: Sequence[Message]) -> Self:
        history = cls(len(messages))
        history._loaded = tuple(messages)
        return history

    @property
    def loaded(self) -> tuple[Message, ...]:
        return self._loaded

    async def since(self, index: int) -> tuple[Message, ...]:
        """The messages from this position to the end."""
        wanted = self.length - max(index, 0)
        if self._load and wanted > len(self._loaded):
            self._loaded = (*await self._load(wanted - len(self._loaded)), *self._loaded)
        return self._loaded[len(self._loaded) - wanted :]
