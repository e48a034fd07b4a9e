"""Writing calls into the ledger and the tallies. No reply waits for that, and one that is being stopped could not."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from agents import Usage
from chatapp import database, statements
from chatapp.usage import quotas
from chatapp.usage.holding import Claim
from chatapp.usage.models import Call, Scope, Tally
from chatapp.usage.prices import Prices

MAX_TOKENS = 100_000_000
"""In one call. A backend may report anything, and sums must not overflow."""

_TALLIES, _COLUMNS = Tally._meta.db_table, (*Tally.KEYS, *Tally.SUMS)
_ADD = (
    f"INSERT INTO {_TALLIES} ({', '.join(_COLUMNS)}) VALUES ({', '.join(['%s'] * len(_COLUMNS))})"
    f" ON CONFLICT ({', '.join(Tally.KEYS)})"
    f" DO UPDATE SET {', '.join(f'{name} = {_TALLIES}.{name} + excluded.{name}' for name in Tally.SUMS)}"
)


@dataclass(frozen=True)
class Posting:
    call: Call
    usage: Usage
    prices: Prices
    served: str = ""
    claim: Claim | None = None


unposted: deque[Posting] = deque()


def post_soon(posting: Posting) -> None:
    unposted.append(posting)
    database.write_behind(catch_up)


def catch_up() -> None:
    """What a locked, full or restarting database refuses is kept for the next time."""
    batch = [unposted.popleft() for _ in range(len(unposted))]
    try:
        if batch:
            post(batch)
    except database.OUTAGE:
        unposted.extend(batch)
        raise


@transaction.atomic
def post(postings: Sequence[Posting]) -> None:
    quotas.lock(quota.pk for posting in postings if posting.claim for quota in posting.claim.quotas)
    calls = [_completed(posting) for posting in postings]
    statements.insert(*calls)
    with connection.cursor() as cursor:
        rows: list[tuple[Any, ...]] = []
        for call in calls:
            holders = [(Scope.SITE.value, 0)]
            if call.user_id:
                holders += [
                    (Scope.USER.value, call.user_id),
                    *((Scope.GROUP.value, pk) for pk in _groups(call.user_id)),
                ]
            rest = (timezone.localdate(call.at).isoformat(), call.asked, call.agent, call.backend, *_sums(call))
            rows += [(*holder, *rest) for holder in holders]
        cursor.executemany(_ADD, sorted(rows))  # In one order, so that two processes cannot deadlock.
    for posting in postings:
        if posting.claim:
            posting.claim.settle(is_counted=posting.call.is_turn)


@statements.prepared
def _groups(user_id: int) -> QuerySet[Any, int]:
    return User.groups.through.objects.filter(user=user_id).values_list("group", flat=True)


def _completed(posting: Posting) -> Call:
    call, fields = posting.call, Usage.__struct_fields__
    counts = {name: min(max(getattr(posting.usage, name), 0), MAX_TOKENS) for name in fields}
    for name, count in counts.items():
        setattr(call, name, count)
    call.pk, call.model = None, call.model.replace("\0", "")[:200]
    call.cost = posting.prices.cost(call.backend, call.model, Usage(**counts), call.at, posting.served)
    return call


def _sums(call: Call) -> list[int]:
    """In the order of `Tally.SUMS`."""
    is_unpriced = call.cost is None and bool(call.backend) and call.input_tokens + call.output_tokens > 0
    flags = (call.is_message, call.is_turn, True, call.has_failed, call.is_estimate, is_unpriced)
    timing = (0, 0) if call.first_token_ms is None or call.purpose != "reply" else (1, call.first_token_ms)
    return [*map(int, flags), call.input_tokens, call.output_tokens, call.cost or 0, *timing]
