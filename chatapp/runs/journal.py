"""Group commit: the newest words of every live reply go into one transaction."""

import asyncio
import logging

import django.db

from chatapp import database
from chatapp.runs.models import Entry

INTERVAL = 0.05
INTERVAL_PER_REPLY = 0.0005  # Under load a tick comes less often, so delivery keeps to a fixed share of the CPU.

logger = logging.getLogger(__name__)


class Journal:
    def __init__(self) -> None:
        self._sleepers: list[asyncio.Event] = []
        self._interval = INTERVAL
        self._queue: list[tuple[Entry, asyncio.Future[bool]]] = []
        self._committing: asyncio.Task[None] | None = None

    def wake_at_next_tick(self, event: asyncio.Event) -> None:
        """Replies that wake together append together, and so share a commit."""
        if not self._sleepers:
            asyncio.get_running_loop().call_later(self._interval, self._tick)
        self._sleepers.append(event)

    def append(self, entry: Entry) -> asyncio.Future[bool]:
        """Resolves once the entry is committed, or to False if it could not be."""
        committed: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self._queue.append((entry, committed))
        self._committing = self._committing or asyncio.create_task(self._commit())
        return committed

    def _tick(self) -> None:
        sleepers, self._sleepers = self._sleepers, []
        self._interval = max(INTERVAL, INTERVAL_PER_REPLY * len(sleepers))
        for event in sleepers:
            event.set()

    async def _commit(self) -> None:
        while self._queue:
            batch, self._queue = self._queue, []
            results = await database.write(store, [entry for entry, _ in batch])
            for (_, committed), result in zip(batch, results, strict=True):
                committed.set_result(result)
        self._committing = None


def store(entries: list[Entry]) -> list[bool]:
    """Whether each entry is now stored. One run never fails another's words."""
    try:
        Entry.objects.bulk_create(entries)
    except django.db.IntegrityError:  # A run was interrupted, or its conversation deleted.
        if len(entries) == 1:
            return [False]
        return [store([Entry(run_id=e.run_id, seq=e.seq, updates=e.updates)])[0] for e in entries]
    except django.db.Error:
        logger.exception("The words of %d replies could not be stored.", len(entries))
        django.db.connection.close()
        return [False] * len(entries)
    return [True] * len(entries)


journal = Journal()
