"""The person for whom an agent runs."""

import re
from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import msgspec

_PLACEHOLDER = re.compile(r"\{\{ *(user|date) *\}\}")


def zone_named(name: str) -> tzinfo | None:
    try:
        return ZoneInfo(name) if name else None
    except ZoneInfoNotFoundError, ValueError, OSError:
        return None


class User(msgspec.Struct, frozen=True):
    """No backend is told who they are unless the instructions or a tool say it."""

    name: str = "the user"
    time_zone: tzinfo = UTC
    id: str = ""
    """Tells people apart where their names may not. Those with the same id share a session with an MCP server."""
    instructions: str = ""
    """What they ask of every agent. It follows the agent's own instructions."""
    barred: frozenset[str] = frozenset()
    """The names of agents and teams that they may not use, and so may not reach as another's tool."""

    def now(self) -> datetime:
        return datetime.now(self.time_zone)

    def fill(self, instructions: str) -> str:
        """An agent's instructions with `{{ user }}` and `{{ date }}` replaced, and then this person's own.

        There is no time of day, which would defeat a backend's cache.
        """
        if "{{" in instructions:
            values = {"user": " ".join(self.name.split()), "date": f"{self.now():%A, %Y-%m-%d}"}
            instructions = _PLACEHOLDER.sub(lambda match: values[match[1]], instructions)
        if not self.instructions:
            return instructions
        return "\n\n".join(filter(None, [instructions, f"The user's own preferences:\n{self.instructions}"]))
