"""Calls that run side by side would each find a quota not yet used up. So each first holds what it may take."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from uuid import UUID, uuid4

from django.db import transaction
from django.utils import timezone

from agents import Usage
from chatapp.catalog.models import Quota
from chatapp.usage.models import Hold, lease_end
from chatapp.usage.prices import Prices
from chatapp.usage.quotas import Amounts, Standing, lock, standing

live: set[UUID] = set()
"""This process's calls that hold something."""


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
        Hold.objects.bulk_create(
            Hold(quota_id=quota.pk, is_message=is_reply and quota in uncounted, **common) for quota in self.quotas
        )
        return True

    @transaction.atomic
    def enlarge(self, used: Usage, wanted: Usage) -> bool:
        """For a reply that has used what it held. It cannot wait as a new call does, since the others may too."""
        size = self._size(used)
        for each in self._standings():
            held = Amounts(0, each.held.tokens + size["tokens"], each.held.cost + size["cost"])
            if Standing(each.quota, each.used, held).is_spoken_for:
                return False
        Hold.objects.filter(call=self.call).update(**self._size(wanted))
        return True

    def settle(self, *, is_counted: bool) -> None:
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


def renew(calls: set[UUID]) -> None:
    Hold.objects.filter(call__in=calls).update(expires_at=lease_end())
