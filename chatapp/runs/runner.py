"""A run as a task on the server's loop. It belongs to its conversation: no socket has to stay open for it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from functools import partial
from uuid import UUID

from django.db import OperationalError
from django.template.loader import render_to_string
from msgspec.structs import replace

from agents import BackendError, Cause, Message, Part, Progress, Text, Thought, Update, fold
from agents.updates import coalesce, waiting_for
from chatapp import database
from chatapp.conversations.images import inline_attachments
from chatapp.conversations.models import Status
from chatapp.rendering.live import LiveView
from chatapp.runs import groups
from chatapp.runs.journal import journal
from chatapp.runs.models import Entry
from chatapp.runs.opening import Opening
from chatapp.runs.protocol import Frame, Grew

MAX_REPLY_CHARACTERS = 1_000_000
STORE_RETRIES = 30

logger = logging.getLogger(__name__)
live: dict[UUID, "Runner"] = {}
"""This process's runs, by the id of their reply."""


class Runner:
    """One task reads the agent. The other commits what has been read, and only then publishes it."""

    def __init__(self, opening: Opening) -> None:
        self._opening = opening
        self._message: Message = opening.reply.message
        self._seq = opening.event.seq
        self._view = LiveView()
        self._progress: Progress | None = None
        self._pending: list[Update] = []
        self._due = asyncio.Event()
        self._reading = asyncio.create_task(self._read())
        self._reading.add_done_callback(lambda _: self._due.set())
        self._delivering = asyncio.create_task(self._deliver())
        live[opening.reply.pk] = self

    def stop(self) -> None:
        if not self._reading.cancelling():  # A second cancellation would cut short the closing of the streams.
            self._reading.cancel()

    async def _read(self) -> Status:
        agent, question = self._opening.agent, self._opening.question
        if agent.vision:
            agent = agent.with_chat_middleware(inline_attachments)
        history = question.history() if question.parent_id else None
        spoken, length = False, 0
        async with aclosing(agent.stream(question.message, history=history)) as stream:
            async for update in stream:
                self._pending.append(update)
                if not spoken and isinstance(update, Part):
                    spoken = True
                    self._due.set()  # The first word does not wait for a tick.
                elif len(self._pending) == 1:
                    journal.wake_at_next_tick(self._due)
                if isinstance(update, Text | Thought) and (length := length + len(update.text)) > MAX_REPLY_CHARACTERS:
                    return Status.TRUNCATED
        return Status.COMPLETE

    async def _deliver(self) -> None:
        try:
            await self._publish(self._opening.event)
            while await self._due.wait() and not self._reading.done():
                self._due.clear()
                if self._pending and not await self._grow():
                    return  # The run has been interrupted or deleted.
            await self._end()
        except Exception:
            logger.exception("A reply could not be stored. It will be marked interrupted when its lease runs out.")
        finally:
            self.stop()
            del live[self._opening.reply.pk]

    async def _grow(self) -> bool:
        updates, self._pending = list(coalesce(self._pending)), []
        self._seq += 1
        if not await _persistently(lambda: journal.append(Entry.of(self._opening.run, self._seq, updates))):
            return False
        self._message = message = fold(self._message, updates)
        patches = await self._view.advance(message)
        progress = waiting_for(updates)
        footer = self._footer(progress) if progress != self._progress else None
        self._progress = progress
        await self._publish(Grew(self._seq, len(message.parts), patches, footer))
        return True

    async def _end(self) -> None:
        reply = self._opening.reply
        reply.message, reply.status = self._outcome(fold(self._message, self._pending))
        end = partial(database.write, self._opening.run.end, reply.message, reply.status, self._seq + 1)
        if await _persistently(end):
            patches = await self._view.finish(reply.message)
            await self._publish(Grew(self._seq + 1, len(reply.message.parts), patches, self._footer(), reply.status))

    def _outcome(self, message: Message) -> tuple[Message, Status]:
        finish = message.metadata.get("finish")
        if self._reading.cancelled():
            return message, Status.STOPPED
        if isinstance(error := self._reading.exception(), BackendError):
            logger.warning("A reply of %s failed: %s", message.name, error.cause)
            return _failed(message, error.cause.explanation, error.detail)
        if error:
            logger.error("A reply of %s failed.", message.name, exc_info=error)
            return _failed(message, "Something went wrong in Parley.", f"{type(error).__name__}: see the server's log.")
        if finish == "length" or self._reading.result() == Status.TRUNCATED:
            return message, Status.TRUNCATED
        if finish == "filtered":
            return _failed(message, Cause.FILTERED.explanation)
        if not message.text.strip() and not message.images:
            return _failed(message, "The model gave an empty reply.")
        return message, Status.COMPLETE

    def _footer(self, progress: Progress | None = None) -> str:
        context = {"turn": self._opening.reply, "staff": self._opening.user.is_staff, "progress": progress}
        return render_to_string("chat/footer.html", context)

    async def _publish(self, event: Frame) -> None:
        await groups.publish(self._opening.user.pk, self._opening.reply.conversation_id, event)


async def _persistently(store: Callable[[], Awaitable[bool]]) -> bool:
    """A database that is locked, full or restarting only delays a reply. Nothing is shown until it is stored."""
    for _ in range(STORE_RETRIES):
        try:
            return await store()
        except OperationalError as error:
            logger.warning("A reply is waiting for the database: %s", error)
            await asyncio.sleep(1)
    return await store()


def _failed(message: Message, explanation: str, detail: str = "") -> tuple[Message, Status]:
    error = {"explanation": explanation, "detail": detail}
    return replace(message, metadata={**message.metadata, "error": error}), Status.FAILED
