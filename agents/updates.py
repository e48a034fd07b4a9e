"""The updates that are not parts, and the fold that turns a stream of updates into a message."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Literal, cast

from msgspec.structs import asdict, replace

from agents.messages import Message
from agents.parts import Part, Text, Thought, Update, register


@register
class WasThought(Update, frozen=True):
    """The text just before this was a thought, as a late `</think>` reveals."""


@register
class Usage(Update, frozen=True):
    """What one model call used. Input includes cached tokens, and output includes reasoning."""

    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    reasoning_tokens: int = 0


@register
class Finish(Update, frozen=True):
    """Why a model stopped, and which model it was."""

    reason: Literal["stop", "length", "filtered"] = "stop"
    model: str = ""


@register
class Omitted(Update, frozen=True):
    """How many of the oldest messages the model did not get, because they did not fit."""

    messages: int


@register
class Progress(Update, frozen=True):
    """What the reply is waiting for. It is shown until the next update, and is no part of the message."""

    label: str
    fraction: float | None = None


def coalesce(updates: Iterable[Update]) -> Iterator[Update]:
    """The same updates, with neighbouring pieces of text or of thought joined."""
    for kind, group in groupby(updates, type):
        if kind is not Text and kind is not Thought:
            yield from group
        elif text := "".join([piece.text for piece in cast("Iterator[Text]", group)]):
            yield kind(text)


def waiting_for(updates: Sequence[Update]) -> Progress | None:
    """The progress that still stands after these updates."""
    return updates[-1] if updates and isinstance(updates[-1], Progress) else None


def fold(message: Message, updates: Iterable[Update]) -> Message:
    """The message after these updates. Folding in several steps gives the same as folding in one."""
    parts, metadata = list(message.parts), dict(message.metadata)
    for update in coalesce(updates):
        match update:
            case Part():
                _append(parts, update)
            case WasThought() if parts and isinstance(last := parts[-1], Text):
                parts.pop()
                _append(parts, Thought(last.text))
            case Usage():
                before = metadata.get("usage", {})
                metadata["usage"] = {key: before.get(key, 0) + count for key, count in asdict(update).items()}
            case Finish(reason, model):
                metadata.update(finish=reason, model=model)
            case Omitted(count):
                metadata["omitted"] = count
    return replace(message, parts=tuple(parts), metadata=metadata)


def _append(parts: list[Part], part: Part) -> None:
    parts[-1:] = cast("Iterator[Part]", coalesce([*parts[-1:], part]))
