"""A conversation's row. Every page has dozens and every message sends one, so no template is run for it."""

from html import escape

from django.utils.translation import gettext as _

from chatapp.conversations.listing import Row, row_of
from chatapp.conversations.models import Conversation
from chatapp.rendering.templatetags.icons import repeated_icon


def row(conversation: Conversation) -> str:
    return rows([row_of(conversation)])


def rows(conversations: list[Row]) -> str:
    label = escape(_("Options"))
    button = f'<button class="icon-button" popovertarget="options" aria-label="{label}"'
    dots = repeated_icon("ellipsis")
    html = []
    for pk, title, active_at, place, folder_id in conversations:
        key = str(pk)
        html.append(
            f'<div class="item" id="item-{key}" data-at="{active_at.timestamp():.6f}" data-place="{place}"'
            f' data-folder="{folder_id or ""}"><a id="link-{key}" class="row" href="/c/{key}/">'
            f'<span dir="auto">{escape(title)}</span></a>{button} aria-describedby="link-{key}">{dots}</button></div>'
        )
    return "".join(html)
