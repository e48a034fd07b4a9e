"""Where the `memory` provider keeps its facts. This class keeps them in the process; a subclass may store them."""

from collections import defaultdict
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from agents.pipeline import Request

MAX_FACTS = 1000
MAX_FACT_CHARACTERS = 500


class Memories:
    """People are told apart by `User.id`."""

    def __init__(self) -> None:
        self._facts: dict[str, list[str]] = defaultdict(list)

    async def facts(self, user_id: str) -> list[str]:
        """Newest first."""
        return self._facts[user_id][::-1]

    async def add(self, user_id: str, fact: str) -> None:
        self._facts[user_id].append(fact)

    async def remove(self, user_id: str, fact: str) -> None:
        self._facts[user_id] = [other for other in self._facts[user_id] if other != fact]

    async def ranked(self, request: Request, query: str, *, by_meaning: bool) -> list[str]:
        """The facts, with those first that bear on the query. It is asked only when they do not all fit."""
        return await self.facts(request.user.id)


MEMORIES = Memories()
"""For runs that are given no others."""
