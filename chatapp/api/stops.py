"""Ending a reply early: at a caller's stop sequence, or at the longest that a reply may be."""

from collections.abc import Sequence
from contextlib import aclosing

from agents import Finish, Progress, Stream, Text, Thought
from chatapp.runs.draft import MAX_REPLY_CHARACTERS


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
