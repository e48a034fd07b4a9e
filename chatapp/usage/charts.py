"""A report's days as bars. The page draws them as SVG, with no script."""

from collections.abc import Callable
from dataclasses import dataclass

from django.utils.formats import date_format
from django.utils.translation import gettext as _

from chatapp.usage.prices import dollars
from chatapp.usage.report import Figures, Report


@dataclass(frozen=True)
class Chart:
    title: str
    total: str
    top: str
    bars: list[dict[str, str]]
    """Heights are in per cent. `bad` is the lower part of a bar, which is drawn in the colour of errors."""


def charts(report: Report) -> list[Chart]:
    dates = [date_format(day.key, "MONTH_DAY_FORMAT") for day in report.daily]

    def chart(
        title: str,
        value: Callable[[Figures], float],
        written: Callable[[float], str] = "{:,.0f}".format,
        bad: Callable[[Figures], float] = lambda figures: 0,
        told: Callable[[Figures], str] | None = None,
    ) -> Chart:
        top, tell = max(map(value, report.daily)), told or (lambda figures: written(value(figures)))
        bars = [
            {
                "x": f"{at + 0.1:.1f}",
                "height": f"{max(value(day) / top * 100, 1):.1f}",
                "bad": f"{max(bad(day) / top * 100, 1):.1f}" if bad(day) else "",
                "label": f"{dates[at]}: {tell(day)}",
            }
            for at, day in enumerate(report.daily)
            if value(day)
        ]
        return Chart(title, tell(report.total), written(top) if top else "", bars)

    return [
        chart(_("Messages"), lambda day: day.messages),
        chart(_("Tokens"), lambda day: day.tokens),
        chart(_("Cost"), lambda day: day.cost, dollars, told=lambda day: day.price),
        chart(_("Failed calls"), lambda day: day.errors, bad=lambda day: day.errors, told=_errors),
        chart(_("Mean time to first token"), lambda day: day.first_token, _seconds),
        chart(_("Thumbs"), lambda day: day.up + day.down, bad=lambda day: day.down, told=_thumbs),
    ]


def _errors(figures: Figures) -> str:
    return _("%(errors)s of %(calls)s") % {"errors": f"{figures.errors:,}", "calls": f"{figures.calls:,}"}


def _seconds(seconds: float) -> str:
    return _("%(seconds)s s") % {"seconds": f"{seconds:,.2f}"}


def _thumbs(figures: Figures) -> str:
    return _("%(up)s up, %(down)s down") % {"up": f"{figures.up:,}", "down": f"{figures.down:,}"}
