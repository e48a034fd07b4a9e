"""Mermaid, as an image. In an `<img>`, nothing that the drawing holds can run or load anything."""

from base64 import b64encode
from html import escape

from django.utils.translation import gettext as _

from chatapp import pictures

from .cache import remembered

MAX_LENGTH = 20_000
MAX_PER_TEXT = 20


def with_drawing(source: str, code_html: str) -> str:
    """The drawing with its source folded under it, or else the source alone."""
    if len(source) > MAX_LENGTH or not (attributes := _drawn(source)):
        return code_html
    alt, summary = escape(_("Diagram")), escape(_("Source"))
    return (
        f'<div class="diagram"><button type="button" class="drawing"><img alt="{alt}" {attributes}>'
        f"</button><details><summary>{summary}</summary>{code_html}</details></div>"
    )


@remembered(megabytes=16)
def _drawn(source: str) -> str:
    try:
        picture = pictures.draw(source)
    except pictures.UnreadableError:
        return ""
    url = f"data:{picture.media_type};base64,{b64encode(picture.data).decode()}"
    return f'width="{picture.width}" height="{picture.height}" src="{url}"'
