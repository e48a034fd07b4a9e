"""A part as HTML: a shell from the template, and inside it blocks that are each one element."""

import logging
from collections.abc import Callable
from functools import cache

import msgspec
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import mark_safe

from agents import Data, File, Image, Part, Text, Thought
from chatapp.conversations.models import Attachment
from chatapp.rendering import markdown
from chatapp.rendering.cards import Card
from chatapp.rendering.templatetags.icons import icon

Blocks = tuple[str, ...]

logger = logging.getLogger(__name__)


def kind(part: Part) -> str:
    return "text" if isinstance(part, Data) else str(part.__struct_config__.tag)


def blocks(part: Part, render: Callable[[str], Blocks] = markdown.render) -> Blocks:
    """The content of a part of a reply, or of anyone's image."""
    match part:
        case Text(text) | Thought(text):
            try:
                return render(text)
            except Exception:  # A model can write anything, and no text may make its conversation unreadable.
                logger.exception("A reply is shown as plain text, because it could not be rendered.")
                return (format_html('<p class="plain">{}</p>', text),)
        case Image():
            return (_image(part),)
        case File():
            return (_link(part),)
        case Data(text):
            return blocks(Text(f"```json\n{msgspec.json.format(text)}\n```"))
        case Card(result=result):
            card = render_to_string("chat/card.html", {"card": part}).strip()
            return (card, *map(_image, result.images if result else ()))
    return ("<p>This version of Parley cannot show this part of the message. It is still stored.</p>",)


@cache
def shell(kind: str) -> str:
    return render_to_string("chat/part.html", {"kind": kind}).strip()


def _image(image: Image) -> str:
    name = image.name or "Image"
    if pk := Attachment.id_in(image):
        url = reverse("attachment", args=[pk])
        tag = format_html('<img src="{}" alt="{}" width="{}" height="{}">', url, name, image.width, image.height)
        return format_html('<a href="{}" target="_blank">{}</a>', url, tag)
    if image.data:
        return format_html('<img src="{}" alt="{}">', image.uri, name)
    return _link(File(name, image.url))  # Showing it would tell another host that it was read.


def _link(file: File) -> str:
    if pk := Attachment.id_in(file):
        return format_html(
            '<a class="button" href="{}" download>{}{}</a>',
            reverse("attachment", args=[pk]),
            mark_safe(icon("download")),
            file.name,
        )
    if file.url.lower().startswith(("https://", "http://")):
        link = format_html('<a href="{0}" target="_blank" rel="noopener noreferrer">{0}</a>', file.url)
        return format_html("<p>{}: {}</p>", file.name, link)
    return format_html("<p>{}: {}</p>", file.name, file.url or "empty")
