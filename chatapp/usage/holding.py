"""Calls that run side by side would each find a quota not yet used up. So each first holds what it may take."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from functools import partial
from uuid import UUID, uuid4

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext_noop

from agents import Finish, Handler, Notice, Progress, Request, Stream, Text, Thought, Usage, tokens
from chatapp import database
from chatapp.catalog.models import Quota
from chatapp.usage.gauge import Gauge
from chatapp.usage.models import Hold, lease_end
from chatapp.usage.prices import Prices
from chatapp.usage.quotas import Amounts, Standing, lock, standing

ALLOWANCE = 4096
"""The tokens of output that a call holds at a time."""
POLL_SECONDS = 0.2

live: set[UUID] = set()
"""This process's calls that hold something."""


class UsedUpError(Exception):
    """In the middle of a call."""


@dataclass(frozen=True)
class Claim:
    """One call's. Its methods are steps for the database's thread."""

    run: UUID
    user_id: int
    zone: tzinfo | None
    quotas: Sequence[Quota]
    prices: Prices
    backend: str
    model: str
    call: UUID = field(default_factory=uuid4)

    @transaction.atomic
    def take(self, usage: Usage, uncounted: Sequence[Quota], *, is_reply: bool) -> bool:
        """False if other calls have to end before it is known whether anything is left. Raises `QuotaError`.

        `uncounted` are the quotas that have yet to count this run's message. Its first reply holds that.
        """
        standings = self._standings()
        for each in standings:
            each.check(self.zone, is_message=each.quota in uncounted)
        if any(each.is_spoken_for for each in standings):
            return False
        common = {"call": self.call, "run": self.run, "user_id": self.user_id, **self._size(usage)}
        holds = [Hold(quota_id=quota.pk, is_message=is_reply and quota in uncounted, **common) for quota in self.quotas]
        Hold.objects.bulk_create(holds, ignore_conflicts=True)  # A commit may be tried twice.
        return True

    @transaction.atomic
    def enlarge(self, used: Usage, wanted: Usage) -> bool:
        """The same for a reply that has used what it held.

        Others may be waiting for it in turn. So while it waits, it holds only what it has used, and if all do, no
        more can come free.
        """
        own, standings, size = Hold.objects.filter(call=self.call), self._standings(), self._size(used)
        for each in standings:
            held = Amounts(0, each.held.tokens + size["tokens"], each.held.cost + size["cost"])
            if replace(each, held=held).is_spoken_for:
                if not each.may_shrink:
                    raise UsedUpError
                own.update(is_spent=True, **size)
                return False
        own.update(is_spent=False, **self._size(wanted))
        return True

    def settle(self, *, is_counted: bool = False) -> None:
        """In the transaction that records the call, or by itself if there was none."""
        Hold.objects.filter(call=self.call).delete()
        if is_counted:
            Hold.objects.filter(run=self.run, quota_id__in=[quota.pk for quota in self.quotas]).update(is_message=False)

    def _standings(self) -> list[Standing]:
        lock(quota.pk for quota in self.quotas)
        return [standing(quota, self.user_id, self.run, self.call) for quota in self.quotas]

    def _size(self, usage: Usage) -> dict[str, int]:
        cost = self.prices.cost(self.backend, self.model, usage, timezone.now()) or 0
        return {"tokens": usage.input_tokens + usage.output_tokens, "cost": cost}


async def hold(
    claim: Claim, gauge: Gauge, has_counted: Callable[[Quota], bool], request: Request, call_next: Handler
) -> Stream:
    most = 0 if request.purpose == "embedding" else min(request.options.max_tokens or ALLOWANCE, ALLOWANCE)
    read, held = tokens.of_request(request), ALLOWANCE

    def take() -> bool:
        uncounted = [quota for quota in claim.quotas if not has_counted(quota)]
        return claim.take(Usage(read, most), uncounted, is_reply=request.purpose == "reply")

    live.add(claim.call)
    try:
        async for progress in _patiently(take):
            yield progress
        async with aclosing(call_next(request)) as stream:
            async for update in stream:
                yield update
                if (written := gauge.written) > held and isinstance(update, Text | Thought | Progress):
                    held = written + ALLOWANCE
                    async for progress in _patiently(partial(claim.enlarge, Usage(read, written), Usage(read, held))):
                        yield progress
    except UsedUpError:
        yield Notice(gettext_noop("A quota ran out during this reply."))
        yield Finish("length", request.model)
    finally:
        if claim.call in live:  # The call was never made, or its posting would have settled it.
            live.remove(claim.call)
            database.write_behind(claim.settle)


async def _patiently(step: Callable[[], bool]) -> Stream:
    attempt = partial(database.persistently, partial(database.write, step))
    if not await attempt():
        yield Progress(gettext_noop("A quota is nearly used up, so this waits for other replies to end"))
        while not await attempt():  # noqa: ASYNC110  Those replies may be in other processes.
            await asyncio.sleep(POLL_SECONDS)
        yield Progress("")


def renew(calls: set[UUID]) -> None:
    Hold.objects.filter(call__in=calls).update(expires_at=lease_end())
