from collections.abc import Iterator, Sequence

from django import template
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from agents import Text
from chatapp.conversations.models import Status, Turn
from chatapp.rendering import parts
from chatapp.rendering.cards import with_cards

register = template.Library()


@register.simple_tag
def rendered_parts(turn: Turn, live: Sequence[parts.Blocks]) -> Iterator[tuple[str, SafeString]]:
    """The kind and the content of each part. What a person typed is shown as typed, never as Markdown.

    `live` has the blocks of a reply that is still streaming.
    """
    for index, part in enumerate(with_cards(turn.message)):
        if isinstance(part, Text) and turn.message.role == "user":
            yield "text", escape(part.text)
        else:
            blocks = live[index] if turn.status == Status.STREAMING else parts.blocks(part)
            yield parts.kind(part), mark_safe("".join(blocks))
