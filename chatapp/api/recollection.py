"""A reply that calls the caller's tools is sent back with their results, but only as far as the caller saw it.

So the whole of it is kept for a while. Without that, the model would lose what the agent's own tools had said, and
call them again, and some models would miss their signed reasoning.
"""

import asyncio
from collections.abc import Collection

from django.core.cache import caches

from agents import Message, ToolCall, calls
from agents.nesting import parsed

SECONDS = 3600
MAX_BYTES = 500_000


async def keep(user_id: int, call_id: str, reply: Message) -> None:
    if len(stored := reply.to_json()) <= MAX_BYTES:
        await asyncio.to_thread(lambda: caches["replies"].set(_key(user_id, reply.name, call_id), stored, SECONDS))


async def recall(user_id: int, agent: str, call_ids: Collection[str]) -> dict[str, Message]:
    keys = {
        _key(user_id, agent, call_id): call_id for call_id in call_ids if call_id.isidentifier() and len(call_id) < 50
    }
    found = await asyncio.to_thread(lambda: caches["replies"].get_many(keys)) if keys else {}
    return {keys[key]: Message.from_json(stored) for key, stored in found.items()}


def whole(sent: Message, kept: Message | None) -> Message:
    """What the caller has edited counts. Clients also drop the text, or write the same arguments in another way."""
    if not kept or "".join(sent.text.split()) not in ("", "".join(kept.text.split())):
        return sent
    return kept if list(map(_meant, sent.calls)) == list(map(_meant, calls.waiting(kept))) else sent


def _meant(call: ToolCall) -> tuple[str, str, object]:
    try:
        return call.id, call.name, parsed(call.arguments or "{}")
    except ValueError:
        return call.id, call.name, call.arguments


def _key(user_id: int, agent: str, call_id: str) -> str:
    return f"reply/{user_id}/{agent}/{call_id}"
