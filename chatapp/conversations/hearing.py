"""Stored messages as an agent gets them."""

from contextlib import suppress
from uuid import UUID

from msgspec.structs import replace

from agents import File, History, Message, Part, Text, Thought, ToolCall, ToolResult
from chatapp import database
from chatapp.conversations.branches import levels
from chatapp.conversations.models import Attachment, Turn

MAX_TEXT_BYTES = 1_000_000
IMPORTED = "imported"
"""This key of a message's metadata names the product that it came from."""


def history(turn: Turn, reader: str) -> History:
    """The messages that lead up to this turn. None is read until it is asked for."""
    depth, parent_id = turn.depth, turn.parent_id

    def load(count: int) -> list[Message]:
        nonlocal depth, parent_id
        stored = levels(turn.conversation_id, depth - count, depth - 1).values_list("message", "parent")
        rows = {row[0].id: row for row in stored}
        messages = []
        while parent_id in rows:
            message, parent_id = rows[parent_id]
            messages.append(heard(message, turn.conversation_id, reader))
        depth -= count
        return messages[::-1]

    return History(turn.depth, lambda count: database.read(load, count))


def heard(message: Message, conversation_id: UUID, reader: str) -> Message:
    """Whoever carries on an imported conversation takes the part of its assistant, and reads its text files.

    Files become text here, outside all layers, so that the window counts them and `redact` covers them.
    """
    if IMPORTED not in message.metadata:
        return message
    if message.role == "user":
        return replace(message, parts=tuple(_opened(part, conversation_id) for part in message.parts))
    said = tuple(part for part in message.parts if not isinstance(part, Thought | ToolCall | ToolResult))
    return replace(message, name=reader, parts=said)


def _opened(part: Part, conversation_id: UUID) -> Part:
    if not isinstance(part, File):
        return part
    if pk := Attachment.id_in(part):
        with suppress(Attachment.DoesNotExist, FileNotFoundError, UnicodeDecodeError):
            stored = Attachment.objects.get(conversation=conversation_id, pk=pk)
            if stored.file.size <= MAX_TEXT_BYTES and "\0" not in (text := stored.read().decode("utf-8-sig")):
                return Text(f"[The file {part.name}:]\n{text}")
    return Text(f"[A file that you cannot open: {part.name}]")
