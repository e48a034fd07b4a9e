"""What remote agents need kept, in the database, so that it outlasts a restart and serves every process."""

from collections.abc import Sequence
from hashlib import sha256
from typing import Any
from uuid import UUID

import msgspec
from django.db import IntegrityError

from agents.links import Grants, Link, Links
from chatapp import database
from chatapp.catalog.encryption import seal, unseal
from chatapp.conversations.models import Grant, RemoteLink


class StoredLinks(Links):
    """It reaches no other conversation's."""

    def __init__(self, conversation_id: UUID) -> None:
        self._conversation_id = conversation_id

    async def take(self, replies: Sequence[UUID]) -> tuple[UUID, Link] | None:
        return await database.write(self._take, replies) if replies else None

    async def put(self, reply: UUID, link: Link) -> bool:
        values = {"conversation_id": self._conversation_id, "reply_id": reply, "link": msgspec.to_builtins(link)}
        try:
            await database.write(lambda: RemoteLink.objects.update_or_create(values, pk=link.id))
        except IntegrityError:
            return False
        return True

    def _take(self, replies: Sequence[UUID]) -> tuple[UUID, Link] | None:
        standing = RemoteLink.objects.filter(conversation=self._conversation_id, reply_id__isnull=False)
        rows = {row.reply_id: row for row in standing}
        for reply in reversed(replies):
            if reply in rows and standing.filter(reply_id=reply).update(reply_id=None):
                return reply, msgspec.convert(rows[reply].link, Link)
        return None


class StoredGrants(Grants):
    """Encrypted, as a backend's secrets are."""

    async def get(self, user_id: str, service: str) -> dict[str, Any]:
        grant = await database.read(Grant.objects.filter(**_key(user_id, service)).first)
        return (unseal(grant.secrets) if grant else None) or {}

    async def put(self, user_id: str, service: str, grant: dict[str, Any]) -> None:
        await database.write(lambda: Grant.objects.update_or_create({"secrets": seal(grant)}, **_key(user_id, service)))


def _key(user_id: str, service: str) -> dict[str, Any]:
    return {"owner_id": int(user_id), "service": sha256(service.encode()).hexdigest()}
