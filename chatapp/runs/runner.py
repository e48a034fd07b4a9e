"""A run as a task on the server's loop. It belongs to its conversation: no socket has to stay open for it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing
from functools import partial
from uuid import UUID

from django.db import OperationalError
from django.template.loader import render_to_string

from agents import Message, Part, Progress, Stream, Text, Thought, ToolCall, Update, fold
from agents.ledger import Ledger
from agents.trace import Step
from agents.updates import coalesce, waiting_for
from chatapp import database
from chatapp.conversations import hearing
from chatapp.conversations.images import Attachments
from chatapp.conversations.models import Status
from chatapp.conversations.remote import StoredGrants, StoredLinks
from chatapp.inspector.recording import Recording, record
from chatapp.rendering.live import LiveView
from chatapp.runs import groups
from chatapp.runs.journal import journal
from chatapp.runs.models import Entry
from chatapp.runs.opening import Opening, html_of
from chatapp.runs.outcome import outcome
from chatapp.runs.protocol import Frame, Grew, Listed

MAX_REPLY_CHARACTERS = 1_000_000
STORE_RETRIES = 30
SHORT_TEXT = 4000  # Its search terms take less time than a thread hop.

_GRANTS = StoredGrants()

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
        self._awaiting_commit: list[asyncio.Event] = []
        self._trace = Step()
        self._due = asyncio.Event()
        self._reading = asyncio.create_task(self._read())
        self._reading.add_done_callback(lambda _: self._due.set())
        self._delivering = asyncio.create_task(self._deliver())
        live[opening.reply.pk] = self

    def stop(self) -> None:
        if not self._reading.cancelling():  # A second cancellation would cut short the closing of the streams.
            self._reading.cancel()

    async def _read(self) -> Status:
        spoken, length = False, 0
        async with aclosing(self._stream()) as stream:
            async for update in stream:
                self._pending.append(update)
                if not spoken and isinstance(update, Part):
                    spoken = True
                    self._due.set()  # The first word does not wait for a tick.
                elif len(self._pending) == 1:
                    journal.wake_at_next_tick(self._due)
                if isinstance(update, Text | Thought):
                    length += len(update.text)
                elif isinstance(update, ToolCall) and update.state == "asked":
                    length += len(update.arguments)
                if length > MAX_REPLY_CHARACTERS:
                    return Status.TRUNCATED
        return Status.COMPLETE

    def _stream(self) -> Stream:
        opening, user = self._opening, self._opening.user
        attachments = Attachments(user.pk, opening.reply.conversation_id)
        agent = opening.agent.with_chat_middleware(attachments).with_function_middleware(attachments)
        return agent.stream(
            opening.asked,
            history=hearing.history(opening.question, agent.name) if opening.question.parent_id else None,
            reply=self._message,
            user=opening.person,
            ledger=Ledger(self._store_at_once),
            links=StoredLinks(opening.reply.conversation_id),
            grants=_GRANTS,
            trace=self._trace,
        )

    async def _store_at_once(self, parts: Sequence[Part]) -> None:
        """Returns once they are committed. If the run is lost instead, its reading is cancelled."""
        self._pending += parts
        self._awaiting_commit.append(committed := asyncio.Event())
        self._due.set()
        await committed.wait()

    async def _deliver(self) -> None:
        try:
            event, conversation_id = self._opening.event, self._opening.reply.conversation_id
            event.html = event.html or await asyncio.to_thread(html_of, self._opening.turns)
            await groups.publish(self._opening.user.pk, conversation_id, event, Listed(conversation_id, event.row))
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
        awaiting, self._awaiting_commit = self._awaiting_commit, []
        self._seq += 1
        if not await _persistently(lambda: journal.append(Entry.of(self._opening.run, self._seq, updates))):
            return False
        for committed in awaiting:
            committed.set()
        self._message = message = fold(self._message, updates)
        patches = await self._view.advance(message)
        progress = waiting_for(updates)
        footer = self._footer(progress) if progress != self._progress else None
        self._progress = progress
        await self._publish(Grew(self._seq, len(self._view), patches, footer))
        return True

    async def _end(self) -> None:
        reply, seq = self._opening.reply, self._seq + 1
        reply.message, reply.status = outcome(fold(self._message, self._pending), self._reading)
        run, message = self._opening.run, reply.message
        is_short = len(message.text) + len(self._opening.asked.text) < SHORT_TEXT
        entries = run.search_entries(message) if is_short else await asyncio.to_thread(run.search_entries, message)
        end = partial(database.write, run.end, message, reply.status, seq, entries, await self._recording())
        if await _persistently(end):
            patches = await self._view.finish(reply.message)
            await self._publish(Grew(seq, len(self._view), patches, self._footer(), reply.status))

    async def _recording(self) -> Recording | None:
        try:
            if self._opening.user.is_staff:  # Comparing and hashing whole requests would stall the event loop.
                return await asyncio.to_thread(record, self._trace, with_content=True)
            return record(self._trace, with_content=False)
        except Exception:  # A layer from another package may have passed on anything. The reply matters more.
            logger.exception("A reply is stored without its trace.")
            return None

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
