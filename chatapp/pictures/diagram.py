"""Draws Mermaid."""

import math
import re

import mmdr

from chatapp.decoding import UnreadableError

from .picture import Picture

MAX_SVG_BYTES = 1_000_000

_SIZE = re.compile(r'<svg[^>]* viewBox="\S+ \S+ ([0-9.]+) ([0-9.]+)"')


def draw(source: str) -> Picture:
    try:
        svg = mmdr.render(source).svg()
    except (ValueError, RuntimeError) as error:
        raise UnreadableError(f"is no diagram: {error}") from None
    if len(svg) > MAX_SVG_BYTES or not (size := _SIZE.search(svg)):
        raise UnreadableError("cannot be drawn.")
    width, height = (math.ceil(float(side)) for side in size.groups())
    return Picture(svg.encode(), "image/svg+xml", width, height)
