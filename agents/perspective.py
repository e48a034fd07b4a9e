"""A conversation as one agent should hear it. After this step a connector only has to translate."""

from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest
from operator import attrgetter

from msgspec.structs import replace

from agents.calls import unfinished
from agents.messages import Message
from agents.parts import Data, Image, Part, Text, Thought, ToolCall, ToolResult, Unknown

WITHHELD = "withheld"
"""While this key of a reply's metadata is true, no model hears the question that it answers."""

_NO_COMMENT = Text("[No comment on the results.]")


def perspective(messages: Sequence[Message], reader: str, *, vision: bool) -> tuple[Message, ...]:
    """The messages with their roles computed for `reader`, in a shape that every backend accepts.

    The reader's own messages are `assistant` and everyone else's are `user`, headed by the speaker's name where
    there are several. The reader's calls are each followed by their results, in a `tool` message; others' tool
    traffic and thoughts are removed. Turns that say nothing are dropped, and neighbours of one role are joined,
    because some chat templates demand that roles alternate.
    """
    heard: list[Message] = []
    for message in audible(messages):
        if message.role != "assistant" or message.name != reader:
            heard.append(_from_another(message, vision))
        elif all(isinstance(part, Text | Thought) for part in message.parts):
            heard.append(message)
        else:
            heard += _own(message, vision)
    heard = list(filter(_speaks, heard))
    speakers = [message for message in heard if message.role == "user" and message.name]
    if len({message.name for message in speakers}) > 1:
        heard = [_named(message) if message.role == "user" and message.name else message for message in heard]
    return tuple(_bridged([_join(list(group)) for _, group in groupby(heard, attrgetter("role"))]))


def audible(messages: Sequence[Message]) -> Iterator[Message]:
    """Without the questions that a layer has withheld."""
    for message, following in zip_longest(messages, messages[1:]):
        if not (following and message.role == "user" and following.metadata.get(WITHHELD)):
            yield message


def _from_another(message: Message, vision: bool) -> Message:
    role = "system" if message.role == "system" else "user"
    parts: list[Part] = []
    for part in message.parts:
        if isinstance(part, Image) and not (vision and role == "user"):
            parts.append(_note(part, seen=False))
        elif not isinstance(part, Thought | ToolCall | ToolResult | Unknown):
            parts.append(Text(part.text) if isinstance(part, Data) else part)
    return replace(message, role=role, parts=tuple(parts))


def _own(message: Message, vision: bool) -> Iterator[Message]:
    """One turn as the rounds that it took. Backends take images only from a user, so a nameless one shows them."""
    results = {part.id: part for part in message.parts if isinstance(part, ToolResult)}
    for is_result, group in groupby(message.parts, lambda part: isinstance(part, ToolResult)):
        if is_result:
            continue
        parts = [part for part in group if not isinstance(part, Unknown)]
        answers = [results.get(part.id) or unfinished(part) for part in parts if isinstance(part, ToolCall)]
        yield replace(message, parts=tuple(_as_said(part, vision) for part in parts))
        yield replace(message, role="tool", parts=tuple(_as_text(answer, vision) for answer in answers))
        images = [part for part in parts if isinstance(part, Image)] + [i for answer in answers for i in answer.images]
        if images and vision:
            yield replace(message, name="", role="user", parts=(Text("[The images named above:]"), *images))


def _as_said(part: Part, vision: bool) -> Part:
    return _note(part, seen=vision) if isinstance(part, Image) else Text(part.text) if isinstance(part, Data) else part


def _as_text(result: ToolResult, vision: bool) -> ToolResult:
    lines = [result.text, *(_note(image, seen=vision).text for image in result.images)]
    return replace(result, text="\n".join(filter(None, lines)) or "[No output.]", images=())


def _note(image: Image, *, seen: bool) -> Text:
    return Text(f"[An image{', shown below' if seen else ' that you cannot see'}: {image.name or 'unnamed'}]")


def _speaks(message: Message) -> bool:
    return any(part.text.strip() if isinstance(part, Text) else not isinstance(part, Thought) for part in message.parts)


def _named(message: Message) -> Message:
    return replace(message, parts=(Text(f"[{message.name}]"), *message.parts))


def _join(messages: list[Message]) -> Message:
    if len(messages) == 1:
        return messages[0]
    return replace(messages[-1], parts=tuple(part for message in messages for part in message.parts))


def _bridged(messages: list[Message]) -> Iterator[Message]:
    """Mistral refuses a user straight after a tool."""
    for message, following in zip_longest(messages, messages[1:]):
        yield message
        if message.role == "tool" and following and following.role != "assistant":
            yield replace(message, role="assistant", parts=(_NO_COMMENT,))
