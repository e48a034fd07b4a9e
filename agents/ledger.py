"""Where the tool loop stores calls and results itself, so that no layer around it can hide a call that ran."""

from collections.abc import Awaitable, Callable, Sequence
from uuid import UUID

from agents.parts import ToolCall, ToolResult

Store = Callable[[Sequence[ToolCall | ToolResult]], Awaitable[None]]


class Ledger:
    """`store` returns once the parts are safe. No tool runs before that.

    It remembers the approved calls that it has seen claimed, so resuming a reply twice runs them once. Where several
    processes could resume a reply, its storage has to let only one of them.
    """

    def __init__(self, store: Store | None = None) -> None:
        self._store = store
        self._claimed: set[tuple[UUID, str]] = set()

    def claim(self, reply: UUID, call: ToolCall) -> bool:
        """False if this approval has been used."""
        if (reply, call.id) in self._claimed:
            return False
        self._claimed.add((reply, call.id))
        return True

    async def record(self, parts: Sequence[ToolCall | ToolResult]) -> None:
        if self._store and parts:
            await self._store(parts)


IN_MEMORY = Ledger()
"""For runs that are given no other."""
