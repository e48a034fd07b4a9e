"""A stored trace, laid out for the page."""

from dataclasses import dataclass

import msgspec
from django.utils.translation import gettext as _

from chatapp.conversations.models import Turn
from chatapp.inspector import pieces, recording
from chatapp.inspector.changes import Change
from chatapp.inspector.recording import Row
from chatapp.usage.prices import Prices, dollars

MAX_INDENT = 8


@dataclass(frozen=True)
class Line:
    row: Row
    span: float
    """The length of its whole run."""
    cost: int | None
    changes: list[Change]

    @property
    def indent(self) -> int:
        return min(self.row.depth, MAX_INDENT)

    @property
    def purpose(self) -> str:
        purposes = {
            "summary": _("summary"),
            "title": _("title"),
            "moderation": _("moderation"),
            "speaker": _("choice of speaker"),
            "embedding": _("embedding"),
        }
        return purposes.get(self.row.purpose, self.row.purpose)

    @property
    def duration(self) -> str:
        return _duration(self.row.ended - self.row.began)

    @property
    def first_word(self) -> str:
        return _duration(self.row.spoke - self.row.began) if self.row.spoke else ""

    @property
    def bar(self) -> dict[str, str]:
        width = max((self.row.ended - self.row.began) / self.span, 0.005)
        return {"x": f"{min(self.row.began / self.span, 1 - width):.2%}", "width": f"{width:.2%}"}

    @property
    def price(self) -> str:
        return dollars(self.cost)


class Timeline:
    def __init__(self, turn: Turn, *, with_content: bool) -> None:
        self._turn, self._with_content, self._prices = turn, with_content, Prices()
        self.runs = [self._lines(rows) for rows in recording.read(turn.trace) if rows]
        self.model_calls = [line for lines in self.runs for line in lines if line.row.kind == "model"]
        self.tool_calls = [line for lines in self.runs for line in lines if line.row.kind == "tool"]

    @property
    def duration(self) -> str:
        return _duration(sum(lines[0].span for lines in self.runs))

    @property
    def price(self) -> str:
        known = [line.cost for line in self.model_calls if line.cost is not None]
        # A call that never said a word costs nothing. One that was stopped does, but its tokens were not counted.
        unknown = any(line.cost is None and line.row.spoke for line in self.model_calls)
        price = dollars(sum(known)) if known else ""
        return _("At least %(price)s") % {"price": price} if price and unknown else price

    def _lines(self, rows: list[Row]) -> list[Line]:
        span = max(0.1, *(row.ended for row in rows))
        return [Line(row, span, self._cost(row), self._changes(row)) for row in rows]

    def _cost(self, row: Row) -> int | None:
        when = self._turn.message.time
        return self._prices.cost(row.backend, row.model, row.usage, when, row.name) if row.usage else None

    def _changes(self, row: Row) -> list[Change]:
        if not (self._with_content and row.changes):
            return []
        return msgspec.json.decode(pieces.read(self._turn.conversation_id, row.changes), type=list[Change])


def _duration(milliseconds: float) -> str:
    if milliseconds >= 1000:
        return _("%(seconds)s s") % {"seconds": f"{milliseconds / 1000:,.2f}"}
    return _("%(milliseconds)s ms") % {"milliseconds": f"{milliseconds:.{int(milliseconds < 10)}f}"}
