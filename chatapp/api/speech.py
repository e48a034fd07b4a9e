"""An agent or a team as the one stream of updates that a chat completion has room for."""

from collections.abc import Sequence
from contextlib import aclosing
from uuid import UUID

from msgspec.structs import replace

from agents import (
    Finish,
    Handler,
    Message,
    Progress,
    Remember,
    Request,
    RunError,
    Speaker,
    Stream,
    Team,
    Text,
    Thought,
    Update,
)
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
        if isinstance(update, Remember) and update.key == "error":
            update = Text(f"\n[It failed. {update.value['explanation']}]")
        if not isinstance(update, Text) or reply.id in headed:
            return [update]
        label = labels.get(reply.id) or reply.metadata.get("label", reply.name)
        heading = "\n\n" * bool(headed) + f"**{label}**\n\n"
        headed.add(reply.id)
        return [Text(heading), update]

    failures: list[RunError] = []

    async def watch(request: Request, call_next: Handler) -> Stream:
        """A team that compares keeps only the words of an error, and the status depends on its kind."""
        try:
            async for update in call_next(request):
                yield update
        except RunError as error:
            failures.append(error)
            raise

    async with aclosing(replace(team, middleware=(watch, *team.middleware)).stream(*messages, **context)) as stream:
        if team.mode != "compare":
            async for pair in stream:
                for update in told(*pair):
                    yield update
            return
        pairs = sorted([pair async for pair in stream], key=lambda pair: pair[0].metadata[SEAT]["turn"])
    if len(failures) == len(team.members):
        raise failures[0]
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
