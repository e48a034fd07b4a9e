"""The database from the event loop: one thread hop per step, with plain ORM code inside it."""

import asyncio
import logging
import threading
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import django.db
from asgiref.sync import async_to_sync
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from chatapp import postgres

OUTAGE = (django.db.OperationalError, django.db.InterfaceError, django.db.InternalError)
"""What a database raises that is locked, full or restarting, or has ended the session of a node that froze."""
RETRIES = 30

# SQLite has one writer at a time. Queuing for a thread is fair and prompt; queuing for its lock is neither.
_writer = ThreadPoolExecutor(1, "writer")
_readers = ThreadPoolExecutor(4, "reader")
_renderers = ThreadPoolExecutor(4, "renderer")
_searchers = ThreadPoolExecutor(4, "searcher")
_porters = ThreadPoolExecutor(8, "porter")
_caller = threading.local()

logger = logging.getLogger(__name__)


async def write[*Args, T](step: Callable[[*Args], T], *args: *Args) -> T:
    return await _hop(_writer, step, args)


def write_behind[*Args](step: Callable[[*Args], object], *args: *Args) -> None:
    """For a task that is being cancelled, or need not wait. The step still comes before any later `write`."""
    _writer.submit(logged(step.__qualname__)(_run), None, step, args)


@contextmanager
def logged(work: str) -> Iterator[None]:
    """For work that has nobody to raise to."""
    try:
        yield
    except OUTAGE as error:
        logger.warning("%s did not reach the database: %s", work, error)
    except Exception:
        logger.exception("%s failed.", work)


async def read[*Args, T](step: Callable[[*Args], T], *args: *Args) -> T:
    """For steps that may be slow, and must not hold up the words of live replies."""
    return await _hop(_readers, step, args)


async def render[*Args, T](step: Callable[[*Args], T], *args: *Args) -> T:
    """For steps that also make HTML. That may take seconds, and no reply must queue behind it for its history."""
    return await _hop(_renderers, step, args)


async def search[*Args, T](step: Callable[[*Args], T], *args: *Args) -> T:
    """For steps that read documents or their index. Loading one takes seconds, which only its searches should wait."""
    return await _hop(_searchers, step, args)


async def with_files[*Args, T](step: Callable[[*Args], T], *args: *Args) -> T:
    """For steps that also read or write stored files. A bucket that hangs must hold up nothing else."""

    def borrowing() -> T:
        try:
            return step(*args)
        finally:
            postgres.release()

    return await _hop(_porters, borrowing, ())


async def persistently[T](attempt: Callable[[], Awaitable[T]]) -> T:
    """An outage only delays a reply. A commit can succeed and still fail to say so, so trying twice must do no harm."""
    for _ in range(RETRIES):
        try:
            return await attempt()
        except OUTAGE as error:
            logger.warning("A reply is waiting for the database: %s", error)
            await asyncio.sleep(1)
    return await attempt()


async def stream(pieces: Iterator[bytes]) -> AsyncIterator[bytes]:
    """For a download. Django would read an ordinary iterator to its end before it sent anything."""
    while (piece := await with_files(lambda: next(pieces, None))) is not None:
        yield piece


def on_loop[*Args](function: Callable[[*Args], Coroutine[None, None, None]], *args: *Args) -> None:
    """The way back, from a step or a view. In a step, asgiref would start a loop of its own, which no socket hears."""
    if loop := getattr(_caller, "loop", None):
        asyncio.run_coroutine_threadsafe(function(*args), loop).result()
    else:
        async_to_sync(function)(*args)


def _hop[*Args, T](threads: ThreadPoolExecutor, step: Callable[[*Args], T], args: tuple[*Args]) -> asyncio.Future[T]:
    loop = asyncio.get_running_loop()
    return loop.run_in_executor(threads, _run, loop, step, args)


def _run[*Args, T](loop: asyncio.AbstractEventLoop | None, step: Callable[[*Args], T], args: tuple[*Args]) -> T:
    _caller.loop, last, _caller.began = loop, getattr(_caller, "began", 0), time.monotonic()
    try:
        # These threads keep their connections, and the database may have been restarted since this one had work.
        if _caller.began - last > 1 and connection.connection and not connection.is_usable():
            connection.close()
        return step(*args)
    except django.db.Error:
        connection.close()
        raise


def migrate() -> None:
    """Bring the schema up to date. Asking first is several times quicker than a `migrate` with nothing to do."""
    with postgres.migrating():
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0)
