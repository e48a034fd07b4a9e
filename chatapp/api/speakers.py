"""A team's replies as the one stream of updates that a chat completion has room for."""

from collections.abc import Iterator, Sequence
from contextlib import aclosing
from uuid import UUID

from agents import Message, Remember, Speaker, Stream, Team, Text, Update
from agents.circumstances import Context
from agents.teams.team import turn_of


async def under_their_names(team: Team, messages: Sequence[Message], context: Context) -> Stream:
    """Replies that are written side by side come once all have ended."""
    headings, side_by_side = _Headings(), []
    async with aclosing(team.stream(*messages, **context)) as stream:
        async for reply, update in stream:
            if team.mode == "compare":
                side_by_side.append((reply, update))
            else:
                for told in headings.before(reply, update):
                    yield told
    for reply, update in sorted(side_by_side, key=lambda pair: turn_of(pair[0])):
        for told in headings.before(reply, update):
            yield told


class _Headings:
    def __init__(self) -> None:
        self._picked: dict[UUID, str] = {}
        """The speakers that a moderator has named."""
        self._headed: set[UUID] = set()

    def before(self, reply: Message, update: Update) -> Iterator[Update]:
        """The update, after its speaker's name if it is the reply's first text."""
        if isinstance(update, Speaker):
            self._picked[reply.id] = update.label or update.name
        if isinstance(update, Remember) and update.key == "error":
            update = Text(f"\n[It failed. {update.value['explanation']}]")
        if isinstance(update, Text) and reply.id not in self._headed:
            label = self._picked.get(reply.id) or reply.metadata.get("label", reply.name)
            yield Text(f"\n\n**{label}**\n\n" if self._headed else f"**{label}**\n\n")
            self._headed.add(reply.id)
        yield update
