"""A conversation as one agent should hear it. After this step a connector only has to translate."""

from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter

from msgspec.structs import replace

from agents.messages import Message
from agents.parts import Image, Part, Text, Thought, Unknown


def perspective(messages: Sequence[Message], reader: str, *, vision: bool) -> tuple[Message, ...]:
    """The messages with their roles computed for `reader`, in a shape that every backend accepts.

    The reader's own messages are `assistant` and everyone else's are `user`, headed by the speaker's name where
    there are several. Turns that say nothing are dropped, and neighbours of one role are joined, because some chat
    templates demand that roles alternate.
    """
    heard = [message for message in (_hear(message, reader, vision) for message in messages) if _speaks(message)]
    if len({message.name for message in heard if message.role == "user"}) > 1:
        heard = [_named(message) if message.role == "user" else message for message in heard]
    return tuple(_join(list(group)) for _, group in groupby(heard, attrgetter("role")))


def _hear(message: Message, reader: str, vision: bool) -> Message:
    own = message.role == "assistant" and message.name == reader
    role = message.role if own or message.role == "system" else "user"
    parts: list[Part] = []
    for part in message.parts:
        if isinstance(part, Image) and not (vision and role == "user"):
            parts.append(Text(f"[An image that you cannot see: {part.name or 'unnamed'}]"))
        elif not isinstance(part, Unknown) and (own or not isinstance(part, Thought)):
            parts.append(part)
    return replace(message, role=role, parts=tuple(parts))


def _speaks(message: Message) -> bool:
    return any(part.text.strip() if isinstance(part, Text) else not isinstance(part, Thought) for part in message.parts)


def _named(message: Message) -> Message:
    return replace(message, parts=(Text(f"[{message.name}]"), *message.parts))


def _join(messages: list[Message]) -> Message:
    if len(messages) == 1:
        return messages[0]
    return replace(messages[-1], parts=tuple(part for message in messages for part in message.parts))
