"""Stored messages name their images. This chat middleware puts the bytes in, for those that reach the model."""

from uuid import UUID

from msgspec.structs import replace

from agents import Handler, Image, Message, Part, Request, Stream, Text
from chatapp import database
from chatapp.conversations.models import Attachment


async def inline_attachments(request: Request, call_next: Handler) -> Stream:
    if ids := [pk for message in request.messages for part in message.parts if (pk := Attachment.id_in(part))]:
        request = request.replace(messages=await database.read(_inlined, request.messages, ids))
    async for update in call_next(request):
        yield update


def _inlined(messages: tuple[Message, ...], ids: list[UUID]) -> tuple[Message, ...]:
    attachments = Attachment.objects.in_bulk(ids)

    def inline(part: Part) -> Part:
        if not isinstance(part, Image) or not (pk := Attachment.id_in(part)):
            return part
        try:
            return replace(part, url="", data=attachments[pk].read())
        except (KeyError, FileNotFoundError):  # One lost file must not end the conversation for good.
            return Text(f"[An image that is no longer stored: {part.name}]")

    return tuple(replace(message, parts=tuple(map(inline, message.parts))) for message in messages)
