from collections.abc import Iterator
from functools import cache

from django import template
from django.template.loader import render_to_string
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import get_language

from agents import Citation, Text
from chatapp.conversations.listing import Row
from chatapp.conversations.models import Status, Turn
from chatapp.rendering import citations, parts, sidebar
from chatapp.rendering.cards import with_cards

register = template.Library()


@register.simple_tag
def rendered_parts(turn: Turn, locate: parts.Locate = parts.own_url) -> Iterator[tuple[str, SafeString, bool]]:
    """The kind and the content of each part, and whether it may scroll.

    What a person typed is shown as typed, never as Markdown.
    """
    for index, part in enumerate(with_cards(turn.message)):
        if isinstance(part, Text) and turn.message.role == "user":
            yield "text", escape(part.text), len(part.text) + 30 * part.text.count("\n") > 300
        else:
            blocks = (
                turn.blocks[index] if turn.status == Status.STREAMING else parts.finished(part, turn.message, locate)
            )
            yield parts.kind(part), mark_safe("".join(blocks)), False


register.filter("passage", citations.reflowed)


@register.inclusion_tag("chat/sources.html")
def sources(turn: Turn) -> dict[str, list[Citation]]:
    return dict(zip(("cited", "others"), citations.cited_and_not(turn.message), strict=True))


@register.simple_tag
def actions(turn: Turn) -> SafeString:
    """The buttons under a turn. But for the switch between versions, they are the same for many."""
    html = _buttons(turn.message.role, turn.rating, get_language())
    if len(turn.versions) > 1:
        at = turn.versions.index(turn.pk)
        before, after = turn.versions[max(at - 1, 0) : at], turn.versions[at + 1 : at + 2]
        context = {"number": at + 1, "count": len(turn.versions), "before": before, "after": after}
        html = render_to_string("chat/versions.html", context) + html
    time = f'<local-time datetime="{turn.message.time.isoformat(timespec="seconds")}"></local-time>'
    return mark_safe(f'<div class="actions">{time}{html}</div>')


@cache
def _buttons(role: str, rating: str | None, language: str) -> str:
    return render_to_string("chat/actions.html", {"role": role, "rating": rating})


@register.simple_tag
def sidebar_rows(rows: list[Row]) -> SafeString:
    return mark_safe(sidebar.rows(rows))
