"""The database from the event loop: one thread hop per step, with plain ORM code inside it."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar, TypeVarTuple

import django.db
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

T = TypeVar("T")
Args = TypeVarTuple("Args")

# SQLite has one writer at a time. Queuing for a thread is fair and prompt; queuing for its lock is neither.
_writer = ThreadPoolExecutor(1, "writer")
_readers = ThreadPoolExecutor(4, "reader")


async def write(step: Callable[[*Args], T], *args: *Args) -> T:
    return await asyncio.get_running_loop().run_in_executor(_writer, _run, step, args)


async def read(step: Callable[[*Args], T], *args: *Args) -> T:
    """For steps that may be slow, and must not hold up the words of live replies."""
    return await asyncio.get_running_loop().run_in_executor(_readers, _run, step, args)


def _run(step: Callable[[*Args], T], args: tuple[*Args]) -> T:
    try:
        return step(*args)
    except django.db.Error:
        connection.close()  # These threads keep their connections, so a broken one has to go.
        raise


def migrate() -> None:
    """Bring the schema up to date. Asking first is several times quicker than a `migrate` with nothing to do."""
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        call_command("migrate", verbosity=0)
