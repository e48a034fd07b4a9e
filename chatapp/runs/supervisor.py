"""The standing duties of a serving process."""

import asyncio
import contextvars
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import cache

from channels.layers import get_channel_layer

from agents import BackendError
from chatapp import database
from chatapp.accounts.credentials import still_valid
from chatapp.catalog.configured import SettingError
from chatapp.catalog.models import Backend
from chatapp.runs import groups, housekeeping, runner, socket
from chatapp.runs.models import LEASE, Run, RunQuerySet, lease_end
from chatapp.runs.protocol import Stale
from chatapp.usage import holding, ledger
from chatapp.usage.prices import Prices

logger = logging.getLogger(__name__)
_duties: list[asyncio.Task[None]] = []


async def ensure_started() -> None:
    await asyncio.shield(_starting())


@cache
def _starting() -> asyncio.Task[None]:
    return asyncio.create_task(_start(), context=contextvars.Context())


async def _start() -> None:
    await _attempt(_interrupt_left_behind)
    layer = get_channel_layer()
    await layer.group_add(groups.NODES, channel := await layer.new_channel())
    beat = LEASE.total_seconds() / 5
    duties = [
        _obey_stops(channel),
        _every(beat, _keep_leases),
        _every(beat, _keep_books),
        _every(beat, _close_signed_out),
        _every(beat, housekeeping.erase_expired),
        _every(1, housekeeping.scrub),
        _every(1, housekeeping.run_tasks),
        _every(beat, housekeeping.ImportWatch().look),
        _every(3600, housekeeping.sweep),
        _every(3600, housekeeping.apply_retention),
        _attempt(_prepare_connectors),
    ]
    _duties.extend(map(asyncio.create_task, duties))


async def _attempt(duty: Callable[[], Awaitable[None]]) -> None:
    try:
        await duty()
    except Exception:
        logger.exception("%s failed.", duty.__name__)


async def _every(seconds: float, duty: Callable[[], Awaitable[None]]) -> None:
    while True:
        await _attempt(duty)
        await asyncio.sleep(seconds)


async def _obey_stops(channel: str) -> None:
    while True:
        _stop((await get_channel_layer().receive(channel))["run"])


def _stop(run_id: int) -> None:
    if running := runner.live.get(run_id):
        running.stop()


async def _keep_leases() -> None:
    """Renew this process's leases, quiet runs' too, and end the runs whose leases nobody has renewed."""
    if held := set(runner.live):
        for run_id in held - await database.write(_renew, held):
            _stop(run_id)
    await _interrupt(Run.objects.expired)


def _renew(run_ids: set[int]) -> set[int]:
    """The runs that should go on: not stopped, interrupted or deleted."""
    runs = Run.objects.filter(pk__in=run_ids)
    runs.update(expires_at=lease_end())
    return set(runs.filter(stop_requested=False).values_list("pk", flat=True))


async def _keep_books() -> None:
    if holding.live:
        await database.write(holding.renew, holding.live.copy())
    if ledger.unposted:
        await database.write(ledger.catch_up)


async def _interrupt_left_behind() -> None:
    await _interrupt(Run.objects.left_behind)


async def _interrupt(find: Callable[[], RunQuerySet]) -> None:
    for run in await database.read(lambda: list(find().select_related("conversation"))):
        await database.write(run.interrupt)
        await groups.publish(run.conversation.owner_id, run.conversation_id, Stale())


async def _close_signed_out() -> None:
    if held := dict(socket.connected):
        valid = await database.read(still_valid, held.values())
        for consumer, credentials in held.items():
            if credentials not in valid:
                await consumer.hang_up()


async def _prepare_connectors() -> None:
    await asyncio.sleep(0.2)  # Importing an SDK competes with the request that started us.
    for backend in await database.read(list, Backend.objects.all()):
        with suppress(SettingError, BackendError):
            await backend.build().prepare()
    await database.read(lambda: Prices().prepare())
