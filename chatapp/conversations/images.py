"""Stored messages name their images, and models and tools deal in bytes. This middleware goes between the two."""

import asyncio
from collections.abc import Iterator
from uuid import UUID

from django.utils.translation import gettext as _
from msgspec.structs import replace

from agents import File, Handler, Image, Message, Part, Request, Stream, Text, ToolResult
from chatapp import database, pictures
from chatapp.conversations.models import Attachment

MAX_NEW_FILES = 50


class Attachments:
    """For one run, at the chat and the function level. It reaches no other conversation's files."""

    use = "attachments"
    wraps_remote = True

    def __init__(self, owner_id: int, conversation_id: UUID) -> None:
        self._owner_id, self._conversation_id = owner_id, conversation_id
        self._bytes: dict[UUID, bytes] = {}
        self._stored = 0

    async def __call__(self, request: Request, call_next: Handler) -> Stream:
        if request.vision and not request.call and (ids := set(_named_in(request.messages))):
            request = request.replace(messages=await database.with_files(self._inlined, request.messages, ids))
        async for update in call_next(request):
            yield await self._store(update) if isinstance(update, Image | File) and update.data else update

    def _inlined(self, messages: tuple[Message, ...], ids: set[UUID]) -> tuple[Message, ...]:
        for attachment in Attachment.objects.filter(conversation=self._conversation_id, pk__in=ids - set(self._bytes)):
            try:
                self._bytes[attachment.pk] = attachment.read()
            except FileNotFoundError:  # One lost file must not end the conversation for good.
                continue
        return tuple(replace(message, parts=tuple(map(self._inline, message.parts))) for message in messages)

    def _inline(self, part: Part) -> Part:
        if isinstance(part, ToolResult):
            return replace(part, images=tuple(i for i in map(self._inline, part.images) if isinstance(i, Image)))
        if not isinstance(part, Image) or not (pk := Attachment.id_in(part)):
            return part
        if pk not in self._bytes:
            return Text(f"[An image that is no longer stored: {part.name}]")
        return replace(part, url="", data=self._bytes[pk])

    async def _store(self, part: Image | File) -> Part:
        """An image is converted as an upload is, so that none can make a backend refuse all later turns."""
        self._stored += 1
        if self._stored > MAX_NEW_FILES:
            return _not_kept(part, _("the limit is %(count)d in one reply.") % {"count": MAX_NEW_FILES})
        try:
            content = part if isinstance(part, File) else await asyncio.to_thread(pictures.normalise, part.data)
        except pictures.UnreadableError as error:
            return _not_kept(part, _("it %(problem)s") % {"problem": error})
        attachment = Attachment(owner_id=self._owner_id, conversation_id=self._conversation_id)
        await database.with_files(attachment.keep, part.name, content)
        return attachment.as_part()


def _not_kept(part: Image | File, cause: str) -> Text:
    note = _("An image was not kept: %(cause)s") if isinstance(part, Image) else _("A file was not kept: %(cause)s")
    return Text(f"\n[{note % {'cause': cause}}]\n")


def _named_in(messages: tuple[Message, ...]) -> Iterator[UUID]:
    for message in messages:
        for part in message.parts:
            for image in part.images if isinstance(part, ToolResult) else (part,):
                if isinstance(image, Image) and (pk := Attachment.id_in(image)):
                    yield pk
