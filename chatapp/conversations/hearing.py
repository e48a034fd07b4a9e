"""Stored messages as an agent gets them."""

from uuid import UUID

from django.db.models import QuerySet
from msgspec.structs import replace

from agents import File, History, Message, Part, Remember, Thought, ToolCall, ToolResult, fold
from agents.perspective import WITHHELD, file_note
from agents.teams.team import BESIDE
from chatapp import database
from chatapp.conversations.branches import levels
from chatapp.conversations.models import Attachment, Turn
from chatapp.statements import prepared

IMPORTED = "imported"
"""This key of a message's metadata names the product that it came from."""


def history(turn: Turn, reader: str) -> History:
    """The messages that lead up to this turn. None is read until it is asked for."""
    depth, parent_id = turn.depth, turn.parent_id

    def load(count: int) -> list[Message]:
        nonlocal depth, parent_id
        rows = {row[0].id: row for row in _stored(turn.conversation_id, depth - count, depth - 1)}
        # A column that the conversation has not gone on from still keeps its question from the one who refused it.
        refused = {
            m.metadata.get(BESIDE) for m, _ in rows.values() if m.name == reader and m.metadata.get(WITHHELD)
        } - {None}
        messages = []
        while parent_id in rows:
            message, parent_id = rows[parent_id]
            if refused and message.metadata.get(BESIDE) in refused:
                message = fold(message, [Remember(WITHHELD, True)])
            messages.append(heard(message, reader))
        depth -= count
        return messages[::-1]

    return History(turn.depth, lambda count: database.persistently(lambda: database.read(load, count)))


def heard(message: Message, reader: str) -> Message:
    """Whoever carries on an imported conversation takes the part of its assistant."""
    if message.role == "user":
        if not any(map(_is_lost, message.parts)):
            return message
        return replace(
            message, parts=tuple(file_note(p) if isinstance(p, File) and _is_lost(p) else p for p in message.parts)
        )
    if IMPORTED not in message.metadata:
        return message
    said = tuple(part for part in message.parts if not isinstance(part, Thought | ToolCall | ToolResult))
    return replace(message, name=reader, parts=said)


@prepared
def _stored(conversation_id: UUID, first: int, last: int) -> QuerySet[Turn, tuple[Message, UUID | None]]:
    return levels(conversation_id, first, last).values_list("message", "parent")


def _is_lost(part: Part) -> bool:
    """An export may name a file that it does not hold."""
    return isinstance(part, File) and not Attachment.id_in(part)
