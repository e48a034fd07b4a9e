"""The way from a text to its blocks of HTML: protect, parse, finish, split.

The parser never sees a `<`, so it cannot pass raw HTML through. Every tag in its output is its own, in one known
spelling, and every other angle bracket is escaped. That is what makes the output safe, and lets patterns rewrite it,
which is several times faster than walking the parser's events in Python.
"""

import pyromark

from . import blocks, code, formulas, links, prose, tables
from .masks import mask, normalise, unmask
from .parser import OPTIONS


def render(text: str, *, is_growing: bool = False) -> tuple[str, ...]:
    """The safe HTML of a text, one string for each top-level element.

    If the text is still growing, a code block that it has not closed is left without colours.
    """
    text = normalise(text)
    # With a newline in front, a pattern finds the start of any line by a fast search for that character.
    source = "\n" + mask(text, "<")
    for protect in (formulas.protect, code.protect, prose.protect, links.protect, tables.protect):
        source = protect(source)

    code_blocks = code.CodeBlocks()
    html = pyromark.html(
        source, options=OPTIONS, broken_link_callback=links.resolver(source), highlight=code_blocks.hold
    )

    for finish in (links.finish, formulas.finish, prose.finish, tables.finish):
        html = finish(html)
    html = code_blocks.put_back(unmask(html, as_html=True), text if is_growing else None)
    return tuple(blocks.split(html))
