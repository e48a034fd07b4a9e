"""Draws an SVG from its own content alone."""

import re
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import resvg_py
from PIL import ImageFont

from chatapp.decoding import DAMAGED, UnreadableError

from .labels import replace_html_labels
from .limits import MAX_SIDE
from .picture import NOT_AN_IMAGE

_NAMESPACE = "{http://www.w3.org/2000/svg}"
# resvg takes any other reference for a path on this machine, a malformed data URL included.
_SELF_CONTAINED = re.compile(r"#[\w.-]+\Z|data:[^,#]*,")


def draw(data: bytes) -> bytes:
    """A PNG of the drawing, as large as a picture may be."""
    root = _parse(data)
    _size_by_view_box(root)
    _drop_outside_references(root)
    replace_html_labels(root)
    # resvg leaves text out unless it finds the font or, failing that, the serif one. A server may have no fonts at
    # all, so the one built into Pillow stands in; letters that it lacks come from whatever fonts there are.
    font = cast("ImageFont.FreeTypeFont", ImageFont.load_default())
    with TemporaryDirectory() as fonts:
        Path(fonts, "fallback.ttf").write_bytes(font.font_bytes)
        return resvg_py.svg_to_bytes(
            ElementTree.tostring(root, encoding="unicode"),
            width=MAX_SIDE,
            height=MAX_SIDE,
            dpi=96,
            font_dirs=[fonts],
            serif_family=font.getname()[0],
        )


def _parse(data: bytes) -> Element:
    # Expat reads the declared encoding, loads no outside entity, and stops at entities that multiply.
    try:
        root = ElementTree.fromstring(data.lstrip())
    except ElementTree.ParseError as error:
        is_svg = b"<svg" in data and b"<html" not in data
        raise UnreadableError(DAMAGED if is_svg else NOT_AN_IMAGE) from error
    if root.tag.removeprefix(_NAMESPACE) != "svg":
        raise UnreadableError(NOT_AN_IMAGE)
    for element in root.iter():
        if not element.tag.startswith("{"):  # Markup copied out of a web page names no namespace.
            element.tag = _NAMESPACE + element.tag
    return root


def _size_by_view_box(root: Element) -> None:
    # resvg rounds a drawing's own size to whole pixels before it scales, which would put a tiny one out of shape.
    with suppress(ValueError, ZeroDivisionError):
        _, _, width, height = map(float, root.get("viewBox", "").replace(",", " ").split())
        scale = MAX_SIDE / max(width, height)
        root.attrib.update(width=str(width * scale), height=str(height * scale))


def _drop_outside_references(root: Element) -> None:
    # An SVG embedded as a data URL needs no such care: there resvg itself loads no files.
    for image in (*root.iterfind(".//{*}image"), *root.iterfind(".//{*}feImage")):
        for name, value in list(image.items()):
            if name.endswith("href") and not _SELF_CONTAINED.match(value.strip(" ")):
                del image.attrib[name]
