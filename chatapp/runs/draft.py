"""One reply while it is being written: what has been read from its agent, and what its pages have been shown."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import aclosing

from django.template.loader import render_to_string
from django.utils.translation import gettext_noop

from agents import Notice, Part, Stream, Text, Thought, ToolCall, Update, fold
from agents.circumstances import Context
from agents.ledger import Ledger
from agents.teams.team import BESIDE
from agents.trace import Step
from agents.updates import coalesce, waiting_for
from chatapp.conversations.models import Status, Turn
from chatapp.inspector.recording import Recording, record
from chatapp.rendering.live import LiveView
from chatapp.runs.journal import journal
from chatapp.runs.outcome import outcome
from chatapp.runs.protocol import Grew

MAX_REPLY_CHARACTERS = 1_000_000
MAX_REPLY_HOURS = 2

logger = logging.getLogger(__name__)


class Draft:
    """A task reads the agent, and sets `due` whenever the runner has something to commit."""

    def __init__(self, reply: Turn, stream: Callable[[Context], Stream], due: asyncio.Event, *, staff: bool) -> None:
        self.reply, self.pending = reply, list[Update]()
        self._due, self._staff = due, staff
        self._view, self._trace = LiveView(), Step()
        self._awaiting_commit: list[asyncio.Event] = []
        self._name = reply.message.name
        context = Context(reply=reply.message, ledger=Ledger(self._store_at_once), trace=self._trace)
        self._reading = asyncio.create_task(self._read_in_time(lambda: stream(context)))
        self._reading.add_done_callback(lambda _: due.set())

    @property
    def is_read(self) -> bool:
        return self._reading.done()

    def stop(self) -> None:
        if not self._reading.cancelling():  # A second cancellation would cut short the closing of the streams.
            self._reading.cancel()

    def take(self) -> tuple[list[Update], list[asyncio.Event]]:
        """What is to be committed, and the events to set once it has been."""
        taken = list(coalesce(self.pending)), self._awaiting_commit
        self.pending, self._awaiting_commit = [], []
        return taken

    async def grown(self, updates: list[Update], seq: int) -> Grew:
        """The event for updates that have been committed."""
        reply, before = self.reply, self.reply.progress
        reply.message, reply.progress = fold(reply.message, updates), waiting_for(updates)
        patches = await self._view.advance(reply.message)
        return self._named(Grew(seq, len(self._view), patches, self._footer() if reply.progress != before else None))

    def conclude(self) -> None:
        """Give the reply its whole message and its last status."""
        progress = waiting_for(self.pending) if self.pending else self.reply.progress
        message, is_whole = fold(self.reply.message, self.pending), bool(progress and progress.is_after)
        self.reply.message, self.reply.status = outcome(message, self._reading, is_whole=is_whole)

    async def ended(self, seq: int) -> Grew:
        patches = await self._view.finish(self.reply.message)
        return self._named(Grew(seq, len(self._view), patches, self._footer(), self.reply.status))

    async def recording(self) -> Recording | None:
        try:
            if self._staff:  # Comparing and hashing whole requests would stall the event loop.
                return await asyncio.to_thread(record, self._trace, with_content=True)
            return record(self._trace, with_content=False)
        except Exception:  # A layer from another package may have passed on anything. The reply matters more.
            logger.exception("A reply is stored without its trace.")
            return None

    async def _read_in_time(self, open_stream: Callable[[], Stream]) -> Status:
        """A backend that keeps its connection alive, or says a word now and then, would hold a run for ever."""
        try:
            async with asyncio.timeout(MAX_REPLY_HOURS * 3600) as deadline:
                return await self._read(open_stream)
        except TimeoutError:
            if not deadline.expired():
                raise
        self.pending.append(Notice(gettext_noop("This reply took too long, and was ended.")))
        return Status.TRUNCATED

    async def _read(self, open_stream: Callable[[], Stream]) -> Status:
        spoken, length = False, 0
        async with aclosing(open_stream()) as stream:
            async for update in stream:
                if not spoken and isinstance(update, Part):
                    spoken = True
                    await self._store_at_once([update])  # The first word neither waits for a tick nor shares the CPU.
                else:
                    self.pending.append(update)
                    if len(self.pending) == 1:
                        journal.wake_at_next_tick(self._due)
                if isinstance(update, Text | Thought):
                    length += len(update.text)
                elif isinstance(update, ToolCall) and update.state == "asked":
                    length += len(update.arguments)
                if length > MAX_REPLY_CHARACTERS:
                    return Status.TRUNCATED
        return Status.COMPLETE

    async def _store_at_once(self, parts: Sequence[Part]) -> None:
        """Returns once they are committed. If the run is lost instead, its reading is cancelled."""
        self.pending += parts
        self._awaiting_commit.append(committed := asyncio.Event())
        self._due.set()
        await committed.wait()

    def _named(self, event: Grew) -> Grew:
        message = self.reply.message
        if message.name != self._name:
            self._name, event.speaker = message.name, message.metadata["label"]
        if BESIDE in message.metadata:
            event.turn = self.reply.pk
        return event

    def _footer(self) -> str:
        return render_to_string("chat/footer.html", {"turn": self.reply, "staff": self._staff})
