"""How much of a quota is used, and the refusal once it all is."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Any, NamedTuple
from uuid import NIL, UUID

from django.contrib.auth.models import User
from django.db import connection
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from agents import RefusedError
from chatapp import postgres
from chatapp.catalog.models import Period, Quota
from chatapp.usage.models import Hold, Scope, Tally
from chatapp.usage.prices import DOLLAR, dollars

_LOCKS = 0x71756F74 << 32
# Each message waits for this twice, and the ORM takes milliseconds to build it.
_STANDING = f"""
    SELECT * FROM (
        SELECT
            SUM(CASE WHEN %(agent)s IN ('', asked) THEN messages ELSE turns END) AS messages,
            SUM(input_tokens + output_tokens) AS tokens,
            SUM(cost) AS cost
        FROM {Tally._meta.db_table}
        WHERE scope = %(scope)s AND holder = %(holder)s AND day >= %(first_day)s AND %(agent)s IN ('', asked, agent)
    ) AS used, (
        SELECT
            COUNT(DISTINCT run) FILTER (WHERE is_message AND run <> %(run)s) AS messages,
            SUM(tokens) AS tokens,
            SUM(cost) AS cost,
            COUNT(*) FILTER (WHERE NOT is_spent) AS unspent
        FROM {Hold._meta.db_table}
        WHERE quota_id = %(quota)s AND %(user)s IN (0, user_id) AND expires_at > %(now)s AND "call" <> %(call)s
    ) AS held
"""


class QuotaError(RefusedError):
    def __init__(self, explanation: str, resets_at: datetime | None) -> None:
        """There is no time if the last messages are still being answered, and so may yet fail and be free."""
        super().__init__(explanation)
        self.resets_at = resets_at


class Amounts(NamedTuple):
    messages: int = 0
    tokens: int = 0
    cost: int = 0


@dataclass(frozen=True)
class Standing:
    quota: Quota
    used: Amounts
    """In its period so far. The messages include those that are being answered."""
    held: Amounts
    """The most that calls under way may add. Its messages are those that are being answered."""
    may_shrink: bool
    """Whether any of those calls may use less than it holds."""

    @property
    def limits(self) -> dict[str, int]:
        quota = self.quota
        limits = (quota.messages, quota.tokens, quota.cost and int(quota.cost * DOLLAR))
        return {measure: int(limit) for measure, limit in zip(Amounts._fields, limits, strict=True) if limit}

    @property
    def resets_at(self) -> datetime:
        return datetime.combine(_period(self.quota)[1], time(), timezone.get_default_timezone())

    @property
    def is_spoken_for(self) -> bool:
        """Whether the calls under way may use up what is left."""
        return any(
            getattr(self.used, measure) + getattr(self.held, measure) >= limit
            for measure, limit in self.limits.items()
            if measure != "messages"
        )

    def gauges(self) -> list[dict[str, Any]]:
        """For a page, one for each limit."""
        return [
            {
                "limit": worded(self.quota, measure),
                "used": dollars(used) if measure == "cost" else f"{used:,}",
                "percent": min(used * 100 // self.limits[measure], 100),
            }
            for measure, used in self.used._asdict().items()
            if measure in self.limits
        ]

    def check(self, zone: tzinfo | None, *, is_message: bool = True) -> None:
        """Raises `QuotaError` if it is used up. A message that has been counted may finish."""
        for measure, limit in self.limits.items():
            if getattr(self.used, measure) >= limit and (is_message or measure != "messages"):
                is_open = measure == "messages" and self.used.messages - self.held.messages < limit
                raise QuotaError(self._refusal(measure, zone, is_open), None if is_open else self.resets_at)

    def _refusal(self, measure: str, zone: tzinfo | None, is_open: bool) -> str:
        quota = self.quota
        values = {
            "amount": worded(quota, measure),
            "agent": quota.agent,
            "time": f"{timezone.localtime(self.resets_at, zone):%Y-%m-%d %H:%M %Z}",
        }
        spent = (
            _("The quota of %(amount)s with %(agent)s is used up.")
            if quota.agent
            else _("The quota of %(amount)s is used up.")
        )
        shared = [_("It is shared with others.")] if quota.is_shared else []
        pending = [_("That counts replies that are still being written.")] if is_open else []
        return " ".join([spent, *pending, *shared, _("It resets at %(time)s.")]) % values


def worded(quota: Quota, measure: str) -> str:
    """Such as "100 messages a day"."""
    limit = getattr(quota, measure)
    if measure == "messages":
        amount = ngettext("%(count)s message", "%(count)s messages", limit) % {"count": f"{limit:,}"}
    elif measure == "tokens":
        amount = ngettext("%(count)s token", "%(count)s tokens", limit) % {"count": f"{limit:,}"}
    else:
        amount = f"${limit:,.2f}"
    return (_("%(amount)s a day") if quota.period == Period.DAY else _("%(amount)s a month")) % {"amount": amount}


def covering(user: User, quotas: Sequence[Quota]) -> list[Quota]:
    groups = set(user.groups.values_list("pk", flat=True)) if any(quota.group_id for quota in quotas) else set()
    return [quota for quota in quotas if quota.user_id in (None, user.pk) and quota.group_id in (None, *groups)]


def standing(quota: Quota, user_id: int, run: UUID = NIL, call: UUID = NIL) -> Standing:
    """Without the message of this run, or what this call holds."""
    scope, holder = (
        (Scope.GROUP if quota.group_id else Scope.SITE, quota.group_id or 0)
        if quota.is_shared
        else (Scope.USER, user_id)
    )
    values: dict[str, Any] = {
        "scope": scope.value,
        "holder": holder,
        "first_day": _period(quota)[0].isoformat(),
        "agent": quota.agent.slug if quota.agent else "",
        "quota": quota.pk,
        "user": 0 if quota.is_shared else user_id,
        "now": connection.ops.adapt_datetimefield_value(timezone.now()),
        "run": run.hex,
        "call": call.hex,
    }
    with connection.cursor() as cursor:
        cursor.execute(_STANDING, values)
        messages, tokens, cost, *held, unspent = (int(value or 0) for value in cursor.fetchone())
    return Standing(quota, Amounts(messages + held[0], tokens, cost), Amounts(*held), unspent > 0)


def lock(quota_ids: Iterable[int]) -> None:
    """Until the transaction ends, nobody else holds or settles any of these."""
    for pk in sorted(set(quota_ids)):
        postgres.lock(_LOCKS + pk)


def _period(quota: Quota) -> tuple[date, date]:
    """Its first day, and that of the next."""
    today = timezone.localdate()
    if quota.period == Period.DAY:
        return today, today + timedelta(days=1)
    first = today.replace(day=1)
    return first, (first + timedelta(days=31)).replace(day=1)
