"""A remote agent takes one message a turn. This puts into it all that the agent has not heard."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import cast

from msgspec.structs import replace

from agents.errors import BackendError, Cause
from agents.messages import Message
from agents.parts import File, Image, Part, Text, ToolCall, ToolResult
from agents.perspective import audible, from_another, named
from agents.pipeline import Request

Content = Text | Image | File


def briefing(request: Request, news: Sequence[Message], instructions: str) -> list[Content]:
    """A person's lone message goes exactly as it was typed."""
    messages = [from_another(_spelt_out(message, request.agent), request.vision) for message in audible(news)]
    *earlier, last = [message for message in messages if message.parts] or [Message.user("[Your turn.]")]
    parts: list[Part] = [Text("[Instructions]"), Text(instructions)] if instructions else []
    if earlier:
        parts += [Text("[The conversation so far]"), *(part for message in earlier for part in named(message).parts)]
    is_lone = not parts and all(message.role == "user" for message in news if message.id == last.id)
    parts += last.parts if is_lone else [Text(f"[The new message, from {last.name}]"), *last.parts]
    if other := next((part for part in parts if not isinstance(part, Content)), None):
        raise BackendError(
            Cause.UNSUPPORTED, f"A remote agent takes text, images and files, not {type(other).__name__}."
        )
    return list(_joined(cast("list[Content]", parts)))


def text_of(content: Sequence[Content]) -> str:
    return "\n\n".join([part.text for part in content if isinstance(part, Text)])


def _spelt_out(message: Message, agent: str) -> Message:
    """The agent's own turn, perhaps from when it had another backend, with its tool traffic as text."""
    if message.role != "assistant" or message.name != agent:
        return message
    parts: list[Part] = []
    for part in message.parts:
        if isinstance(part, ToolCall):
            parts.append(Text(f"[A call to {part.name}: {part.arguments}]"))
        else:
            parts += [Text(f"[Its result: {part.text}]"), *part.images] if isinstance(part, ToolResult) else [part]
    return replace(message, name="you", parts=tuple(parts))


def _joined(content: list[Content]) -> Iterator[Content]:
    for kind, group in groupby(content, type):
        parts = list(group)
        yield from [Text(text_of(parts))] if kind is Text else parts
