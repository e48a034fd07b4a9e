"""Memories in the database, and the choice among them when they do not all fit."""

import asyncio
import logging
from collections.abc import Sequence

from django.db import transaction

from agents import Request, RunError
from agents.connectors.local import EMBEDDING_MODEL, Local
from agents.memories import Memories
from chatapp import database
from chatapp.documents import keywords
from chatapp.knowledge import vectors
from chatapp.memory.models import Memory

PATIENCE = 20

logger = logging.getLogger(__name__)


class StoredMemories(Memories):
    async def facts(self, user_id: str) -> list[str]:
        return await database.read(list, Memory.objects.filter(owner=int(user_id)).values_list("text", flat=True))

    async def add(self, user_id: str, fact: str) -> None:
        await database.write(Memory(owner_id=int(user_id), text=fact).save)

    async def remove(self, user_id: str, fact: str) -> None:
        await database.write(Memory.objects.filter(owner=int(user_id), text=fact).delete)

    async def ranked(self, request: Request, query: str, *, by_meaning: bool) -> list[str]:
        memories = await database.read(list, Memory.objects.filter(owner=int(request.user.id)))
        meaning = await _embed(request, memories, query) if by_meaning and query and Local.is_installed() else b""
        return await asyncio.to_thread(_ranked, memories, query, meaning)


async def _embed(request: Request, memories: list[Memory], query: str) -> bytes:
    """The query's vector, once each memory has one. It is the built-in model's, so nothing leaves the server."""
    request = request.replace(chat_middleware=())
    try:
        async with asyncio.timeout(PATIENCE):
            for some in vectors.portions([memory for memory in memories if not memory.vector]):
                made, _used = await vectors.of(request, Local(), EMBEDDING_MODEL, [memory.text for memory in some])
                await database.write(_keep, some, made)
            return (await vectors.of(request, Local(), EMBEDDING_MODEL, [query]))[0][0]
    except (RunError, TimeoutError) as error:
        logger.warning("Memories are picked by their words alone: %s", error)
        return b""


@transaction.atomic
def _keep(memories: Sequence[Memory], made: list[bytes]) -> None:
    for memory, vector in zip(memories, made, strict=True):
        memory.vector = vector
        Memory.objects.filter(pk=memory.pk, text=memory.text).update(vector=vector)  # It may have been edited.


def _ranked(memories: list[Memory], query: str, meaning: bytes) -> list[str]:
    from chatapp.knowledge.ranking import Segment, best

    segment = Segment([keywords.of(memory.text) for memory in memories], [bytes(memory.vector) for memory in memories])
    found = [memories[row].text for row in best([segment], keywords.of(query), meaning, len(memories))]
    return list(dict.fromkeys([*found, *(memory.text for memory in memories)]))
