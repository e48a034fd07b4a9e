from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache

from chatapp.catalog.models import Agent, Backend, Quota
from chatapp.usage.prices import Prices


@dataclass(frozen=True)
class Rules:
    """What an admin has set that bears on every call."""

    prices: Prices = field(default_factory=Prices)
    quotas: list[Quota] = field(default_factory=lambda: list(Quota.objects.select_related("agent")))
    queued: frozenset[str] = field(
        default_factory=lambda: frozenset(Backend.objects.exclude(concurrency=None).values_list("slug", flat=True))
    )


def as_new_as(agent: Agent) -> Rules:
    """Any change to them marks every agent as changed, so a message that has its agent needs no query for these."""
    return _loaded(agent.changed_at)


@lru_cache(maxsize=2)
def _loaded(changed_at: datetime) -> Rules:
    return Rules()
