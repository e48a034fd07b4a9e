"""The documents in a conversation. Those that fit go to the model whole, and the others are searched."""

import asyncio
from collections.abc import Sequence
from contextlib import aclosing, suppress
from uuid import UUID

from django.utils.translation import gettext_noop
from msgspec.structs import replace

from agents import (
    BackendError,
    Cause,
    File,
    Handler,
    History,
    Message,
    Part,
    Progress,
    Remember,
    Request,
    Stream,
    Text,
    Update,
    Window,
    fold,
    tokens,
)
from agents.citing import query_of, with_passages
from agents.perspective import WITHHELD, audible, file_note
from chatapp import database, documents
from chatapp.conversations.models import Attachment
from chatapp.decoding import UnreadableError
from chatapp.knowledge import excerpts

WHOLE_SHARE, WHOLE_IF_UNKNOWN = 2 / 3, 60_000
PASSAGE_SHARE, PASSAGE_TOKENS = 1 / 4, 6000


class Documents:
    """It stands outside all other layers, so the window counts the text, `guard` judges it and `redact` covers it."""

    use = "documents"

    def __init__(self, conversation_id: UUID) -> None:
        self._conversation_id = conversation_id

    async def __call__(self, request: Request, call_next: Handler) -> Stream:
        if request.purpose != "reply":
            async for update in call_next(request):
                yield update
            return
        earlier = await request.history.since(0) if request.history else ()
        places = _places((*earlier, *request.messages))
        stored = Attachment.objects.filter(conversation=self._conversation_id)
        rows = await database.read(stored.in_bulk, list(places))
        files = [rows[pk] for pk in places if pk in rows]
        for file in (file for file in files if file.tokens is None):  # It came with an import.
            yield Progress(gettext_noop("Reading the files"))
            await database.with_files(file.keep_reading, await asyncio.to_thread(_read, file))
        whole = await database.search(excerpts.texts, _fitting(files, request))
        while True:
            informed, notes = await _informed(request, earlier, files, whole)
            updates: list[Update] = []
            lost: set[UUID] = set()
            try:
                async with aclosing(call_next(informed)) as stream:
                    for note in notes:
                        yield note
                    async for update in stream:
                        if isinstance(update, Window) and (lost := {pk for pk in whole if places[pk] < update.omitted}):
                            break  # Its message no longer fits the window. It can still be searched.
                        updates.append(update)
                        yield update
            except BackendError as error:
                if error.cause != Cause.OVERFLOW or not whole or any(isinstance(it, Part) for it in updates):
                    raise
                lost = set(whole)
                updates.append(passed := Remember(WITHHELD, False))
                yield passed
            if not lost:
                return
            whole = {pk: text for pk, text in whole.items() if pk not in lost}
            request = request.replace(reply=fold(request.reply, updates))


def _places(messages: Sequence[Message]) -> dict[UUID, int]:
    """The position of the message that each document is in, oldest first."""
    heard = set(map(id, audible(messages)))
    asked = ((at, message) for at, message in enumerate(messages) if message.role == "user" and id(message) in heard)
    return {pk: at for at, m in asked for part in m.parts if isinstance(part, File) and (pk := Attachment.id_in(part))}


def _read(file: Attachment) -> documents.Reading | None:
    with suppress(UnreadableError, FileNotFoundError):
        return documents.read(file.name, file.read())
    return None


def _fitting(files: list[Attachment], request: Request) -> list[Attachment]:
    """The newest have the first claim to the room."""
    room = WHOLE_IF_UNKNOWN
    if request.context_tokens:
        room = int((tokens.for_prompt(request.context_tokens, request) - tokens.of_request(request)) * WHOLE_SHARE)
    fitting = []
    for file in reversed(files):
        if file.tokens and file.tokens <= room:
            room -= file.tokens
            fitting.append(file)
    return fitting


async def _informed(
    request: Request, earlier: Sequence[Message], files: list[Attachment], whole: dict[UUID, str]
) -> tuple[Request, list[Update]]:
    """The request with the documents in it, and the updates that tell the person how they are there."""
    searched = [file for file in files if file.tokens and file.pk not in whole]

    def opened(part: Part) -> Part:
        if not isinstance(part, File):
            return part
        if (pk := Attachment.id_in(part)) and pk in whole:
            return replace(part, text=whole[pk])
        if any(file.pk == pk for file in searched):
            return Text(f"[The attached file {part.name} is too long to show. You get only passages from it.]")
        return file_note(part)

    def with_files(messages: Sequence[Message]) -> tuple[Message, ...]:
        return tuple(replace(m, parts=tuple(map(opened, m.parts))) if m.role == "user" else m for m in messages)

    query = query_of(request.replace(messages=(*earlier, *request.messages)))
    informed = request.replace(messages=with_files(request.messages), history=History.of(with_files(earlier)))
    passages = await database.search(excerpts.passages, searched, query) if searched else []
    informed, given = with_passages(informed, passages, tokens.share(request, PASSAGE_TOKENS, PASSAGE_SHARE))
    how = {
        "whole": [file.name for file in files if file.pk in whole],
        "searched": [file.name for file in searched],
        "unread": [file.name for file in files if not file.tokens],
    }
    return informed, [Remember("files", how), *given] if files else []
