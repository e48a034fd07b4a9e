"""The figures of the admin's front page, from the tallies."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, fields
from datetime import date, datetime, time, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from django.contrib.auth.models import Group, User
from django.db.models import F, QuerySet, Sum
from django.utils import timezone

from chatapp.conversations.models import Feedback
from chatapp.usage.models import Call, Scope, Tally
from chatapp.usage.prices import dollars

MAX_ROWS = 25

_OWNER = "turn__conversation__owner"


class Thumb(NamedTuple):
    given_at: datetime
    agent: str
    backend: str
    user_id: int
    rating: str


@dataclass
class Figures:
    key: Any = None
    label: str = ""
    messages: int = 0
    calls: int = 0
    errors: int = 0
    estimates: int = 0
    unpriced: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: int = 0
    timed: int = 0
    first_token_ms: int = 0
    up: int = 0
    down: int = 0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def price(self) -> str:
        return "–" if self.unpriced and not self.cost else dollars(self.cost)

    @property
    def first_token(self) -> float:
        """The mean, in seconds."""
        return self.first_token_ms / self.timed / 1000 if self.timed else 0


@dataclass(frozen=True)
class Report:
    """Of the last `days` days, today included. Each other field narrows it."""

    days: int = 30
    agent: str = ""
    backend: str = ""
    user: User | None = None
    group: Group | None = None
    with_thumbs: bool = True

    @cached_property
    def first_day(self) -> date:
        return timezone.localdate() - timedelta(self.days - 1)

    @cached_property
    def daily(self) -> list[Figures]:
        zone = timezone.get_default_timezone()
        found = self._by(
            self._tallies, "day", ((thumb.given_at.astimezone(zone).date(), thumb) for thumb in self._thumbs)
        )
        return [found.get(day := self.first_day + timedelta(n)) or Figures(day) for n in range(self.days)]

    @cached_property
    def total(self) -> Figures:
        return Figures(None, "", *(sum(getattr(day, f.name) for day in self.daily) for f in fields(Figures)[2:]))

    def by_agent(self) -> list[Figures]:
        return _largest(self._by(self._tallies, "agent", ((thumb.agent, thumb) for thumb in self._thumbs)))

    def by_backend(self) -> list[Figures]:
        return _largest(self._by(self._tallies, "backend", ((thumb.backend, thumb) for thumb in self._thumbs)))

    def by_user(self) -> list[Figures]:
        # Naming them all lets the database seek each one's days in the index, and not read through all the years.
        users = User.objects.filter(groups=self.group) if self.group else User.objects.all()
        tallies = self._narrowed(Scope.USER).filter(holder__in=users)
        sizes = tallies.values("holder").annotate(spent=Sum("cost"), size=Sum(F("input_tokens") + F("output_tokens")))
        first = [row["holder"] for row in sizes.order_by("-spent", "-size")[:MAX_ROWS]]
        thumbs = ((thumb.user_id, thumb) for thumb in self._thumbs)
        return _named(self._by(self._narrowed(Scope.USER).filter(holder__in=first), "holder", thumbs), users)

    def by_group(self) -> list[Figures]:
        tallies = self._narrowed(Scope.GROUP).filter(holder__in=(groups := Group.objects.all()))
        groups_of = defaultdict(list)
        for user_id, group_id in User.groups.through.objects.values_list("user", "group"):
            groups_of[user_id].append(group_id)
        thumbs = ((group_id, thumb) for thumb in self._thumbs for group_id in groups_of[thumb.user_id])
        return _named(self._by(tallies, "holder", thumbs), groups)

    def calls(self) -> QuerySet[Call]:
        """A group's are those of its present members."""
        return Call.objects.filter(at__gte=self._start, **self._names, **self._people("user"))

    @property
    def _start(self) -> datetime:
        return datetime.combine(self.first_day, time(), timezone.get_default_timezone())

    @property
    def _names(self) -> dict[str, str]:
        return {key: value for key, value in (("agent", self.agent), ("backend", self.backend)) if value}

    def _people(self, path: str) -> dict[str, object]:
        return {path: self.user} if self.user else {f"{path}__groups": self.group} if self.group else {}

    @property
    def _tallies(self) -> QuerySet[Tally]:
        scope, holder = (Scope.USER, self.user) if self.user else (Scope.GROUP, self.group)
        return self._narrowed(scope if holder else Scope.SITE).filter(holder=holder.pk if holder else 0)

    @cached_property
    def _thumbs(self) -> list[Thumb]:
        """They are read once for all tables, since finding whose each is takes most of the time."""
        given = Feedback.objects.filter(given_at__gte=self._start, **self._names, **self._people(_OWNER))
        rows = given.values_list("given_at", "agent", "backend", _OWNER, "rating")
        return [Thumb(*row) for row in rows] if self.with_thumbs else []

    def _narrowed(self, scope: Scope) -> QuerySet[Tally]:
        return Tally.objects.filter(scope=scope, day__gte=self.first_day, **self._names)

    def _by(self, tallies: QuerySet[Tally], key: str, thumbs: Iterable[tuple[Any, Thumb]]) -> dict[Any, Figures]:
        """A message to a team counts once in all, and once for each member that answered it."""
        messages = "turns" if self._names or key in ("agent", "backend") else "messages"
        sums = (Sum(name) for name in (messages, *Tally.SUMS[2:]))
        found = {row[0]: Figures(row[0], str(row[0]), *row[1:]) for row in tallies.values_list(key).annotate(*sums)}
        for name, thumb in thumbs:
            figures = found.get(name) or found.setdefault(name, Figures(name, str(name)))
            figures.up += thumb.rating == "up"
            figures.down += thumb.rating == "down"
        return found


def _largest(found: dict[Any, Figures]) -> list[Figures]:
    return sorted(found.values(), key=lambda row: (-row.cost, -row.tokens, -row.calls, row.label))[:MAX_ROWS]


def _named(found: dict[Any, Figures], holders: QuerySet[Any]) -> list[Figures]:
    named = holders.in_bulk([row.key for row in _largest(found) if row.key])
    for pk, holder in named.items():
        found[pk].label = str(holder)
    return _largest({pk: found[pk] for pk in named})
