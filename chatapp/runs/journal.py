"""Group commit: the newest words of every live reply go into one transaction."""

import asyncio

from django.db import IntegrityError

from chatapp import database, statements
from chatapp.runs.models import Entry

INTERVAL = 0.05


class Journal:
    def __init__(self) -> None:
        self._sleepers: list[asyncio.Event] = []
        self._queue: list[tuple[Entry, asyncio.Future[bool]]] = []
        self._committing: asyncio.Task[None] | None = None

    def wake_at_next_tick(self, event: asyncio.Event) -> None:
        """Replies that wake together append together, and so share a commit."""
        if not self._sleepers:
            asyncio.get_running_loop().call_later(INTERVAL, self._tick)
        self._sleepers.append(event)

    def append(self, entry: Entry) -> asyncio.Future[bool]:
        """Resolves once the entry is committed, or to False if its run is no longer there."""
        committed: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self._queue.append((entry, committed))
        self._committing = self._committing or asyncio.create_task(self._commit())
        return committed

    def _tick(self) -> None:
        sleepers, self._sleepers = self._sleepers, []
        for event in sleepers:
            event.set()

    async def _commit(self) -> None:
        while self._queue:
            batch, self._queue = self._queue, []
            try:
                results = await database.write(store, [entry for entry, _ in batch])
            except Exception as error:
                for _, committed in batch:
                    committed.set_exception(error)
            else:
                for (_, committed), result in zip(batch, results, strict=True):
                    committed.set_result(result)
        self._committing = None


def store(entries: list[Entry]) -> list[bool]:
    """Whether each entry is now stored. One run never fails another's words."""
    try:
        statements.insert(*entries)
    except IntegrityError:  # A run was interrupted or deleted, or a commit that seemed to fail did not.
        if len(entries) == 1:
            return [Entry.objects.filter(run=entries[0].run_id, seq=entries[0].seq).exists()]
        return [store([entry])[0] for entry in entries]
    return [True] * len(entries)


journal = Journal()
