from collections.abc import Iterator

from django import template
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from agents import Text
from chatapp.conversations.models import Status, Turn
from chatapp.rendering import parts
from chatapp.rendering.live import so_far

register = template.Library()


@register.filter
def rendered_parts(turn: Turn) -> Iterator[tuple[str, SafeString]]:
    """The kind and the content of each part. What a person typed is shown as typed, never as Markdown."""
    live = so_far(turn.message) if turn.status == Status.STREAMING else None
    for index, part in enumerate(turn.message.parts):
        if isinstance(part, Text) and turn.message.role == "user":
            yield "text", escape(part.text)
        else:
            yield parts.kind(part), mark_safe("".join(live[index] if live else parts.blocks(part)))
