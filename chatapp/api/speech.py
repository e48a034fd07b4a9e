"""An agent or a team as the one stream of updates that a chat completion has room for."""

from collections.abc import Sequence
from contextlib import aclosing
from typing import TypeGuard
from uuid import UUID

from agents import Finish, Message, Progress, Remember, RunError, Speaker, Stream, Team, Text, Thought, Update
from agents.circumstances import Context
from agents.teams.team import SEAT
from chatapp.runs.draft import MAX_REPLY_CHARACTERS


async def of_team(team: Team, messages: Sequence[Message], context: Context) -> Stream:
    """Each reply under its speaker's name. Those that are written side by side come once all have ended."""
    labels: dict[UUID, str] = {}
    headed: set[UUID] = set()

    def told(reply: Message, update: Update) -> list[Update]:
        if isinstance(update, Speaker):
            labels[reply.id] = update.label or update.name
        if _is_error(update):
            update = Text(f"\n[It failed. {update.value['explanation']}]")
        if not isinstance(update, Text) or reply.id in headed:
            return [update]
        label = labels.get(reply.id) or reply.metadata.get("label", reply.name)
        heading = "\n\n" * bool(headed) + f"**{label}**\n\n"
        headed.add(reply.id)
        return [Text(heading), update]

    async with aclosing(team.stream(*messages, **context)) as stream:
        if team.mode != "compare":
            async for pair in stream:
                for update in told(*pair):
                    yield update
            return
        pairs = sorted([pair async for pair in stream], key=lambda pair: pair[0].metadata[SEAT]["turn"])
    if len(errors := [update.value for _reply, update in pairs if _is_error(update)]) == len(team.members):
        raise RunError(**errors[0])
    for pair in pairs:
        for update in told(*pair):
            yield update


async def until(stops: Sequence[str], stream: Stream) -> Stream:
    """Up to the first of these in the text, and no longer than a reply may be. Few backends could be asked for it."""
    held, length = "", 0
    async with aclosing(stream):
        async for update in stream:
            length += len(update.text) if isinstance(update, Text | Thought) else 0
            if stops and isinstance(update, Text):
                text = held + update.text
                if ends := [(at + len(stop), at) for stop in stops if (at := text.find(stop)) >= 0]:
                    yield Text(text[: min(ends)[1]])
                    yield Finish("stop")
                    return
                safe = _first_beginning(text, stops)
                update, held = Text(text[:safe]), text[safe:]
            elif held and not isinstance(update, Progress):
                yield Text(held)
                held = ""
            yield update
            if length > MAX_REPLY_CHARACTERS:
                break
    yield Text(held)
    if length > MAX_REPLY_CHARACTERS:
        yield Finish("length")


def _first_beginning(text: str, stops: Sequence[str]) -> int:
    """Where a stop may have begun that the next piece would complete."""
    starts = range(max(len(text) - max(map(len, stops)), 0), len(text))
    return next((at for at in starts if any(stop.startswith(text[at:]) for stop in stops)), len(text))


def _is_error(update: Update) -> TypeGuard[Remember]:
    return isinstance(update, Remember) and update.key == "error"
