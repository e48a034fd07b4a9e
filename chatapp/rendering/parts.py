"""A part as HTML: a shell from the template, and inside it blocks that are each one element."""

import logging
from collections.abc import Callable
from functools import cache
from uuid import UUID

import msgspec
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import mark_safe
from django.utils.translation import gettext as _

from agents import Data, File, Image, Message, Part, Text, Thought
from chatapp.conversations.models import Attachment
from chatapp.conversations.models.attachments import MISSING
from chatapp.rendering import citations, markdown
from chatapp.rendering.cards import Card
from chatapp.rendering.templatetags.icons import icon

Blocks = tuple[str, ...]
Locate = Callable[[UUID], str]
"""Gives the URL of an attachment."""

logger = logging.getLogger(__name__)


def kind(part: Part) -> str:
    return "text" if isinstance(part, Data) else str(part.__struct_config__.tag)


def own_url(attachment_id: UUID) -> str:
    return reverse("attachment", args=[attachment_id])


def blocks(part: Part, render: Callable[[str], Blocks] = markdown.render, locate: Locate = own_url) -> Blocks:
    """The content of a part of a reply, or of anyone's image."""
    match part:
        case Text(text) | Thought(text):
            try:
                return render(text)
            except Exception:  # A model can write anything, and no text may make its conversation unreadable.
                logger.exception("A reply is shown as plain text, because it could not be rendered.")
                return (format_html('<p class="plain">{}</p>', text),)
        case Image():
            return (_image(part, locate),)
        case File():
            return (_link(part, locate),)
        case Data(text):
            return blocks(Text(f"```json\n{msgspec.json.format(text)}\n```"))
        case Card(result=result):
            card = render_to_string("chat/card.html", {"card": part}).strip()
            return (card, *(_image(image, locate) for image in (result.images if result else ())))
    return (
        format_html("<p>{}</p>", _("This version of Parley cannot show this part of the message. It is still stored.")),
    )


def finished(part: Part, message: Message, locate: Locate = own_url) -> Blocks:
    """The same once its message is whole."""
    content = blocks(part, locate=locate)
    return citations.linked(content, message) if isinstance(part, Text) else content


@cache
def shell(kind: str) -> str:
    return render_to_string("chat/part.html", {"kind": kind, "scrolls": False}).strip()


def _image(image: Image, locate: Locate) -> str:
    name = image.name or _("Image")
    if pk := Attachment.id_in(image):
        url = locate(pk)
        tag = format_html('<img src="{}" alt="{}" width="{}" height="{}">', url, name, image.width, image.height)
        return format_html('<a href="{}" target="_blank">{}</a>', url, tag)
    if image.data:
        return format_html('<img src="{}" alt="{}">', image.uri, name)
    return _link(File(name, image.url), locate)  # Showing it would tell another host that it was read.


def _link(file: File, locate: Locate) -> str:
    if pk := Attachment.id_in(file):
        return format_html(
            '<a class="button" href="{}" download>{}{}</a>',
            locate(pk),
            mark_safe(icon("download")),
            file.name,
        )
    if file.url.lower().startswith(("https://", "http://")):
        link = format_html('<a href="{0}" target="_blank" rel="noopener noreferrer">{0}</a>', file.url)
        return format_html("<p>{}: {}</p>", file.name, link)
    if file.url == MISSING:
        return format_html('<p class="missing"><bdi>{}</bdi> ({})</p>', file.name, _("not imported"))
    return format_html("<p>{}: {}</p>", file.name, file.url or _("empty"))
