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

    async def renew(self) -> None:
        held = set(runner.live)
        for run_id in held - await database.write(_renew, held):
            runner.stop(run_id)
        if self._has_lapsed:
            self._steady_since = time.monotonic()
        self._kept_at = time.monotonic()

    async def reap(self) -> None:
        """After an outage of the database every lease has lapsed, and the living must have time to renew theirs."""
        if not self._has_lapsed and time.monotonic() - self._steady_since > 1.5 * BEAT:
            await interrupt(Run.objects.expired)

    @property
    def _has_lapsed(self) -> bool:
        return time.monotonic() - self._kept_at > LEASE.total_seconds() - 2 * BEAT


async def interrupt(find: Callable[[], RunQuerySet]) -> None:
    for run in await database.read(lambda: list(find())):
        try:
            if await database.write(partial(run.interrupt, is_own=run.pk in runner.live)):
                logger.warning("The reply in conversation %s was interrupted.", run.conversation_id)
                await groups.publish(run.user_id, run.conversation_id, Stale())
        except database.OUTAGE:
            raise
        except Exception:
            logger.exception("The reply in conversation %s could not be ended.", run.conversation_id)


def _renew(run_ids: set[int]) -> set[int]:
    """The runs that should go on: not stopped, interrupted or deleted."""
    Run.objects.filter(pk__in=run_ids).update(expires_at=lease_end())
    # With no ids, Django asks nothing, and an outage would go unnoticed.
    return set(Run.objects.filter(pk__in=run_ids or [0], stop_requested=False).values_list("pk", flat=True))
