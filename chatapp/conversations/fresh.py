"""Short conversations that have just been answered. The next first word then need not wait for their history.

No run changes a settled turn, nor those before it, so what is kept cannot be out of date on any node.
"""

import asyncio
from collections.abc import Sequence
from uuid import UUID

from agents import History, Message

MAX_CONVERSATIONS, MAX_MESSAGES, MAX_CHARACTERS = 200, 200, 100_000
SECONDS = 300

_kept: dict[tuple[UUID, str], tuple[Message, ...]] = {}


def keep(earlier: Sequence[Message], reply: Message) -> None:
    """A whole branch, as the writer of its settled last reply has heard it."""
    messages, key = (*earlier, reply), (reply.id, reply.name)
    if len(_kept) < MAX_CONVERSATIONS and len(messages) <= MAX_MESSAGES and _length(messages) <= MAX_CHARACTERS:
        _kept[key] = (*earlier, Message.from_json(reply.to_json()))  # As it would be read back.
        asyncio.get_running_loop().call_later(SECONDS, _kept.pop, key, None)


def take(reply_id: UUID, reader: str) -> History | None:
    messages = _kept.pop((reply_id, reader), None)
    return History.of(messages) if messages else None


def _length(messages: Sequence[Message]) -> int:
    return sum([len(getattr(part, "text", "")) for message in messages for part in message.parts])
