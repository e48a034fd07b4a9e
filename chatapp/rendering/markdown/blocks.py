"""Dividing HTML into its top-level elements."""

import re
from collections.abc import Iterator

MAX_DEPTH = 64

_NESTING_TAG = re.compile(r"<(/?)(p|h[1-6r]|[ou]l|blockquote|div|em|strong|del)\b")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]+")
_LATIN = re.compile("[A-Za-z]+")
_NOT_PROSE = re.compile(r"<code>[^<]*|<[^>]*>|&\w+;")
_UNBOUNDED_TAG = re.compile(r"</?(?:[ou]l|li|blockquote|em|strong|del)\b[^>]*>")


def split(html: str) -> Iterator[str]:
    """Each top-level element, set to take its direction from its text."""
    start = name_end = depth = deepest = 0
    for tag in _NESTING_TAG.finditer(html):
        if depth == 0:
            start, name_end = tag.span()
            deepest = 0
        if tag[1]:
            depth -= 1
        elif tag[2] != "hr":
            depth += 1
            deepest = max(deepest, depth)
        if depth > 0:
            continue
        end = html.index(">", tag.end()) + 1
        if deepest > MAX_DEPTH:
            # Browsers take quadratic time over deep nesting.
            yield f'<div dir="auto">{_UNBOUNDED_TAG.sub("", html[start:end])}</div>'
        elif tag[2] in ("div", "hr"):
            yield html[start:end]
        else:
            # Only here: `auto` overlooks the text of any descendant that has a direction of its own.
            yield f'{html[start:name_end]} dir="{_direction(html[start:end])}"{html[name_end:end]}'


def _direction(block: str) -> str:
    """A browser goes by the first letter, but a sentence in Arabic or Hebrew often begins with a Latin name."""
    if block.isascii() or not _RIGHT_TO_LEFT.search(block):
        return "auto"
    text = _NOT_PROSE.sub("", block)
    return "rtl" if len(_RIGHT_TO_LEFT.findall(text)) > len(_LATIN.findall(text)) else "auto"
