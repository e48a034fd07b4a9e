"""The ledger as CSV."""

import csv
import io
from collections.abc import Iterable, Iterator
from functools import cache

from django.db.models import Min, QuerySet
from django.utils import timezone

from chatapp.usage.models import Call
from chatapp.usage.prices import DOLLAR

SLICE = 1000

_TEXTS = ("user__username", "source", "asked", "agent", "backend", "model", "purpose", "outcome")
_COUNTS = ("input_tokens", "output_tokens", "cached_tokens", "reasoning_tokens", "cache_write_tokens")
_TIMES = ("first_token_ms", "duration_ms")
_HEADINGS = ("time", "user", *_TEXTS[1:], "messages", "estimate", "cost_usd", *_COUNTS, *_TIMES)


def pieces(calls: QuerySet[Call]) -> Iterator[bytes]:
    """Each takes a query of its own, so a slow download holds no cursor open."""
    yield "\N{BYTE ORDER MARK}".encode() + _encoded([_HEADINGS])  # Without the mark, Excel does not take it for UTF-8.
    zone, as_text = timezone.get_default_timezone(), cache(_as_text)
    rows = calls.order_by("pk").values_list("pk", "at", "is_message", "is_estimate", "cost", *_TEXTS, *_COUNTS, *_TIMES)
    first = calls.aggregate(first=Min("pk", default=0))["first"]
    while some := list(rows.filter(pk__gte=first)[:SLICE]):
        yield _encoded(
            (
                at.astimezone(zone).isoformat(" ", "seconds"),
                *map(as_text, rest[: len(_TEXTS)]),
                int(is_message),
                int(is_estimate),
                "" if cost is None else f"{cost // DOLLAR}.{cost % DOLLAR:09d}",
                *rest[len(_TEXTS) :],
            )
            for _pk, at, is_message, is_estimate, cost, *rest in some
        )
        first = some[-1][0] + 1


def _as_text(value: str | None) -> str | None:
    """A spreadsheet would run a cell that begins like a formula."""
    return f"'{value}" if value and value.lstrip()[:1] in "=+-@" else value


def _encoded(rows: Iterable[Iterable[object]]) -> bytes:
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue().encode()
