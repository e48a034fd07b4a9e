"""The standing duties of a serving process."""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import cache, partial

from channels.layers import get_channel_layer

from agents import BackendError
from chatapp import database
from chatapp.accounts.credentials import still_valid
from chatapp.catalog.configured import SettingError
from chatapp.catalog.models import Backend
from chatapp.runs import commands, groups, housekeeping, runner, socket
from chatapp.runs.leases import BEAT, Leases, interrupt
from chatapp.runs.models import Run
from chatapp.usage import holding, ledger
from chatapp.usage.prices import Prices

_duties: list[asyncio.Task[None]] = []


async def ensure_started() -> None:
    await asyncio.shield(_starting())


def is_writing() -> bool:
    return bool(runner.live or commands.starting)


async def release_sockets() -> None:
    """Send the pages to other nodes. One that follows a reply of this node's sees it out, for there may be no other."""
    if not commands.starting:
        followed = {running.group for running in runner.live.values()}
        for consumer in [consumer for consumer in socket.connected if consumer.following not in followed]:
            await consumer.release()


async def shut_down() -> None:
    """What has not finished is marked as interrupted now, so that nobody waits for its lease."""

    async def leave_tidily() -> None:
        await interrupt(partial(Run.objects.filter, pk__in=list(runner.live)))
        await asyncio.gather(*(running.stopped() for running in runner.live.values()))
        await database.write(ledger.catch_up)
        await get_channel_layer().sent()

    with suppress(TimeoutError):
        await asyncio.wait_for(_attempt(leave_tidily), 10)


@cache
def _starting() -> asyncio.Task[None]:
    return asyncio.create_task(_start(), context=contextvars.Context())


async def _start() -> None:
    await _attempt(_interrupt_left_behind)
    layer, leases = get_channel_layer(), Leases()
    await layer.group_add(groups.NODES, channel := await layer.new_channel())
    duties = [
        _every(1, layer.relay),
        _obey_stops(channel),
        _every(BEAT, leases.renew),
        _every(1, leases.reap),
        _every(BEAT, _keep_books),
        _every(BEAT, _close_signed_out),
        _every(BEAT, housekeeping.erase_expired),
        _every(1, housekeeping.remove_files),
        _every(1, housekeeping.scrub),
        _every(1, housekeeping.run_tasks),
        _every(BEAT, housekeeping.ImportWatch().look),
        _every(3600, housekeeping.sweep),
        _every(3600, housekeeping.apply_retention),
        _attempt(_prepare_connectors),
    ]
    _duties.extend(map(asyncio.create_task, duties))


async def _attempt(duty: Callable[[], Awaitable[None]]) -> None:
    with database.logged(duty.__qualname__):
        await duty()


async def _every(seconds: float, duty: Callable[[], Awaitable[None]]) -> None:
    while True:
        await _attempt(duty)
        await asyncio.sleep(seconds)


async def _obey_stops(channel: str) -> None:
    while True:
        runner.stop((await get_channel_layer().receive(channel))["run"])


async def _keep_books() -> None:
    if holding.live:
        await database.write(holding.renew, holding.live.copy())
    if ledger.unposted:
        await database.write(ledger.catch_up)


async def _interrupt_left_behind() -> None:
    await interrupt(Run.objects.left_behind)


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
