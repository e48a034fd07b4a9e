"""The collections, as one person's runs search them."""

import asyncio

from django.contrib.auth.models import User
from django.utils.translation import gettext_noop

from agents import Notice, Request, RunError, Stream
from agents.library import Library
from chatapp import database
from chatapp.catalog.configured import SettingError
from chatapp.catalog.models import Collection
from chatapp.knowledge import shelves, vectors

PATIENCE = 20


class StoredLibrary(Library):
    def __init__(self, user: User) -> None:
        self._user = user

    async def search(self, request: Request, collection: str, query: str, count: int) -> Stream:
        readable = Collection.objects.readable_by(self._user).select_related("backend").filter(slug=collection)
        if not (found := await database.read(readable.first)):
            yield Notice(gettext_noop("Some of this agent’s documents are not open to you, and were not searched."))
            return
        vector = b""
        if found.space:
            try:
                async with asyncio.timeout(PATIENCE):
                    (vector,), used = await vectors.of(request, *found.embedder(), [query])
            except RunError, SettingError, TimeoutError:
                yield Notice(gettext_noop("The question could not be embedded, so only its words were searched for."))
            else:
                for update in used:
                    yield update
        for citation in await database.search(shelves.search, found, query, vector, count):
            yield citation
