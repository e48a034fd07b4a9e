"""All that a person has, as a zip that is written piece by piece."""

import mimetypes
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from io import RawIOBase
from typing import Any
from uuid import UUID

import msgspec
from django.contrib.auth.models import User
from django.db.models import QuerySet
from msgspec.structs import replace

from agents import Message, calls
from chatapp.conversations import branches
from chatapp.conversations.models import Attachment, Conversation, Place, Status, Turn
from chatapp.statements import prepared
from chatapp.transfer import preferences
from chatapp.transfer.formats import parley

PIECE = 256 * 1024


class _Pipe(RawIOBase):
    """Holds what the zip has written until it is taken."""

    def __init__(self) -> None:
        self.held = bytearray()

    def write(self, data: Any) -> int:
        self.held += data
        return len(data)

    def take(self) -> bytes:
        data, self.held = bytes(self.held), bytearray()
        return data


def pieces(user: User) -> Iterator[bytes]:
    """No cursor stays open between two pieces, so each may be asked for on another thread."""
    pipe, kept = _Pipe(), user.conversations.exclude(place=Place.TEMPORARY)
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("settings.json", _json(preferences.of(user)))
        for pk in list(kept.order_by("active_at", "pk").values_list("pk", flat=True)):
            conversation = next(iter(_conversation(pk)), None)
            if not conversation or not (stored := _stored(conversation, user.is_staff)):
                continue
            archive.writestr(f"conversations/{pk}.json", _json(stored))
            for attachment in _attachments(pk):
                suffix = mimetypes.guess_extension(attachment.media_type) if attachment.width else ""
                with suppress(FileNotFoundError):  # An import of this zip will name it.
                    archive.writestr(f"attachments/{attachment.pk}{suffix}", attachment.read(), zipfile.ZIP_STORED)
                yield pipe.take()
            if len(pipe.held) >= PIECE:
                yield pipe.take()
    yield pipe.take()


@prepared
def _conversation(pk: UUID) -> QuerySet[Conversation]:
    return Conversation.objects.select_related("agent", "folder").filter(pk=pk)


@prepared
def _attachments(conversation_id: UUID) -> QuerySet[Attachment]:
    return Attachment.objects.filter(conversation=conversation_id).order_by("pk")


@prepared
def _turns(conversation_id: UUID) -> QuerySet[Turn, tuple[Any, ...]]:
    columns = ("parent", "status", "message", "feedback__rating", "feedback__comment")
    return branches.levels(conversation_id, 0).values_list(*columns)


def _stored(conversation: Conversation, is_staff: bool) -> parley.StoredConversation | None:
    turns, newest_child, leaf = [], {}, conversation.leaf_id
    for parent, status, message, rating, comment in _turns(conversation.pk):
        if status == Status.STREAMING:  # A later export will have it whole.
            leaf = parent if leaf == message.id else leaf
            continue
        newest_child[parent] = message.id
        feedback = parley.Rating("up" if rating == "up" else "down", comment) if rating else None
        status = Status.STOPPED if status == Status.WAITING else Status(status)
        turns.append(parley.StoredTurn(parent, status, msgspec.Raw(_portable(message, is_staff).to_json()), feedback))
    while leaf in newest_child:
        leaf = newest_child[leaf]
    if not leaf:
        return None
    return parley.StoredConversation(
        parley=parley.FORMAT,
        id=conversation.pk,
        title=conversation.title,
        active_at=conversation.active_at,
        place=conversation.place,  # type: ignore[arg-type]
        folder=conversation.folder.name if conversation.folder else "",
        agent=conversation.agent.slug if conversation.agent else "",
        origin=conversation.origin,
        leaf=leaf,
        turns=turns,
    )


def _portable(message: Message, is_staff: bool) -> Message:
    """Without a model's signatures, which serve no other site, and a backend's own words, which are for staff."""
    if message.metadata.get("error") and not is_staff:
        error = {key: value for key, value in message.metadata["error"].items() if key != "detail"}
        message = replace(message, metadata={**message.metadata, "error": error})
    return calls.close(message.unsigned())


def _json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=1)
