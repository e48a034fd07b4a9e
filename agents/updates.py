"""The updates that are not parts, and the fold that turns a stream of updates into a message."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, Literal, cast

from msgspec.structs import asdict, astuple, replace

from agents.messages import Message
from agents.parts import Data, Part, Text, Thought, ToolCall, ToolResult, Update, last_shown, register


@register
class WasThought(Update, frozen=True):
    """The text just before this was a thought, as a late `</think>` reveals."""


@register
class WasData(Update, frozen=True):
    """The text just before this has proved to be structured output: this JSON."""

    text: str


@register
class Usage(Update, frozen=True):
    """What one model call used. Input includes what was read from a cache or written to it, and output reasoning."""

    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    reasoning_tokens: int = 0
    cache_write_tokens: int = 0


@register
class SideUsage(Usage, frozen=True):
    """That of a call which did not hear the conversation, and so says nothing about how full the window is."""


@register
class Finish(Update, frozen=True):
    """Why a model stopped, and which model it was. The stream of a tool that has failed ends with `failed`."""

    reason: Literal["stop", "length", "filtered", "failed"] = "stop"
    model: str = ""


@register
class Window(Update, frozen=True):
    """What the model's context holds: about `used` of `size` tokens, and none of the oldest `omitted` messages."""

    model: str
    size: int | None
    used: int
    omitted: int = 0
    first: str = ""
    """The id of the oldest message that it does hold, if any were omitted."""


@register
class Notice(Update, frozen=True):
    """Something that the reader should know about how the reply came about. No model is told."""

    text: str


@register
class Remember(Update, frozen=True):
    """Sets a key in the reply's metadata, where a layer can find it again in later turns."""

    key: str
    value: Any


@register
class Citation(Update, frozen=True, kw_only=True):
    """A passage that the model was given, and may cite as [number]. The reply keeps it, and no model hears it again."""

    source: str
    text: str
    page: int | None = None
    section: str = ""
    url: str = ""
    number: int = 0


@register
class Speaker(Update, frozen=True):
    """Who writes this reply, once a team's moderator has said so."""

    name: str
    label: str = ""


@register
class Progress(Update, frozen=True):
    """What the reply is waiting for. It is shown until the next update, and is no part of the message."""

    label: str
    fraction: float | None = None
    is_after: bool = False
    """The reply itself is whole, so stopping now does not cut it short."""
    drafted: int = 0
    """How many characters of tool calls the model has written so far. They go out only once they are whole."""


def coalesce(updates: Iterable[Update]) -> Iterator[Update]:
    """The same updates, with neighbouring pieces of text or of thought joined, and without outdated progress."""
    for kind, group in groupby(updates, type):
        if kind is Progress:
            yield list(group)[-1]
        elif kind is not Text and kind is not Thought:
            yield from group
        elif text := "".join([piece.text for piece in cast("Iterator[Text]", group)]):
            yield kind(text)


def side_usage(updates: Iterable[Update]) -> list[SideUsage]:
    """What the calls behind these updates used, to be counted in a reply that they were made for."""
    return [SideUsage(*astuple(update)) for update in updates if isinstance(update, Usage)]


def citations(message: Message) -> list[Citation]:
    return [Citation(**stored) for stored in message.metadata.get("citations", ())]


def waiting_for(updates: Sequence[Update]) -> Progress | None:
    """The progress that still stands after these updates."""
    return updates[-1] if updates and isinstance(updates[-1], Progress) else None


def fold(message: Message, updates: Iterable[Update]) -> Message:
    """The message after these updates. Folding in several steps gives the same as folding in one."""
    name, parts, metadata = message.name, list(message.parts), dict(message.metadata)
    for update in coalesce(updates):
        match update:
            case ToolCall() | ToolResult():
                _settle(parts, update)
            case Part():
                _append(parts, update)
            case WasThought() | WasData() if (end := last_shown(parts)) is not None:
                if isinstance(last := parts[end], Text):
                    parts[end] = Data(update.text) if isinstance(update, WasData) else Thought(last.text)
                    parts = cast("list[Part]", list(coalesce(parts)))
            case Usage():
                before = metadata.get("usage", {})
                metadata["usage"] = {key: before.get(key, 0) + count for key, count in asdict(update).items()}
                # The backend's count beats our estimate.
                if "window" in metadata and update.input_tokens and not isinstance(update, SideUsage):
                    metadata["window"] = {**metadata["window"], "used": update.input_tokens + update.output_tokens}
            case Finish(reason, model):
                metadata.update(finish=reason, model=model)
            case Window():
                metadata["window"] = asdict(update)
            case Notice(text) if text not in metadata.get("notices", ()):
                metadata["notices"] = [*metadata.get("notices", ()), text]
            case Remember(key, value):
                metadata[key] = value
            case Citation() if (citation := asdict(update)) not in metadata.get("citations", ()):
                metadata["citations"] = [*metadata.get("citations", ()), citation]
            case Speaker(name, label):
                metadata["label"] = label or name
    return replace(message, name=name, parts=tuple(parts), metadata=metadata)


def _settle(parts: list[Part], new: ToolCall | ToolResult) -> None:
    """A call is updated in place. A claim and a result are final, so no later update can alter what has run."""
    for index, old in enumerate(parts):
        if isinstance(old, type(new)) and old.id == new.id:
            if isinstance(old, ToolCall) and old.state != "claimed":
                parts[index] = new
            return
    parts.append(new)


def _append(parts: list[Part], part: Part) -> None:
    parts[-1:] = cast("Iterator[Part]", coalesce([*parts[-1:], part]))
