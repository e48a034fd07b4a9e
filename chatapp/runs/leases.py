"""Each node renews the leases of its own runs, quiet ones too, and ends the runs whose leases nobody has renewed."""

import logging
import time
from collections.abc import Callable
from functools import partial

from chatapp import database
from chatapp.runs import groups, runner
from chatapp.runs.models import LEASE, Run, RunQuerySet, lease_end
from chatapp.runs.protocol import Stale

BEAT = LEASE.total_seconds() / 5

logger = logging.getLogger(__name__)


class Leases:
    def __init__(self) -> None:
        self._kept_at = self._steady_since = time.monotonic()

    async def keep(self) -> None:
        held = set(runner.live)
        for run_id in held - await database.write(_renew, held):
            runner.stop(run_id)
        last, self._kept_at = self._kept_at, time.monotonic()
        if self._kept_at - last > LEASE.total_seconds() - 2 * BEAT:
            self._steady_since = self._kept_at
        # After an outage of the database every lease has lapsed, and the living must have time to renew theirs.
        if self._kept_at - self._steady_since > 1.5 * BEAT:
            await interrupt(Run.objects.expired)


async def interrupt(find: Callable[[], RunQuerySet]) -> None:
    for run in await database.read(lambda: list(find())):
        if await database.write(partial(run.interrupt, is_own=run.pk in runner.live)):
            logger.warning("The reply in conversation %s was interrupted.", run.conversation_id)
            await groups.publish(run.user_id, run.conversation_id, Stale())


def _renew(run_ids: set[int]) -> set[int]:
    """The runs that should go on: not stopped, interrupted or deleted."""
    Run.objects.filter(pk__in=run_ids).update(expires_at=lease_end())
    # With no ids, Django asks nothing, and an outage would go unnoticed.
    return set(Run.objects.filter(pk__in=run_ids or [0], stop_requested=False).values_list("pk", flat=True))
