"""What a remote agent needs kept between turns. These classes keep it in memory; a subclass may store it."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID, uuid4

import msgspec

MAX_IN_MEMORY = 10_000


class Link(msgspec.Struct):
    """One conversation that a remote agent holds."""

    connector: str
    origin: str
    """The backend and the person. It serves no other."""
    id: UUID = msgspec.field(default_factory=uuid4)
    state: dict[str, Any] = {}
    """Its connector's own notes, such as the conversation's id over there."""
    instructions: str = ""
    """The digest of those that it was last given."""
    placeholders: dict[str, str] = {}
    """The digest of what each of `redact`'s placeholders has stood for."""


class Links:
    """A remote conversation cannot go back, so its link stands at the last reply that it knows.

    Whoever goes on from that reply first gets it. Another branch, or a turn after a crash, finds none and begins anew.
    """

    def __init__(self) -> None:
        self._links: dict[UUID, Link] = {}

    async def take(self, replies: Sequence[UUID]) -> tuple[UUID, Link] | None:
        """The link at the last of these replies that has one."""
        return next(((reply, self._links.pop(reply)) for reply in reversed(replies) if reply in self._links), None)

    async def put(self, reply: UUID, link: Link) -> bool:
        """False if our own conversation has been deleted."""
        self._links[reply] = link
        if len(self._links) > MAX_IN_MEMORY:
            del self._links[next(iter(self._links))]
        return True


class Grants:
    """The secrets with which a person has signed in to a service."""

    def __init__(self) -> None:
        self._grants: dict[tuple[str, str], dict[str, Any]] = {}

    async def get(self, user_id: str, service: str) -> dict[str, Any]:
        return self._grants.get((user_id, service), {})

    async def put(self, user_id: str, service: str, grant: dict[str, Any]) -> None:
        self._grants[user_id, service] = grant


LINKS, GRANTS = Links(), Grants()
"""For runs that are given no others."""
