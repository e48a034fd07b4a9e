"""Code blocks, each with its language and a button that copies it."""

import re
from html import escape

from django.utils.translation import gettext as _

from . import diagrams
from .highlighting import highlight
from .masks import SPACES, mask, unmask

_PLACE = "<div />"
_INFO_STRING = re.compile(r"(\n[-+*>0-9.) \t]*+(?:`{3,}+(?![^\n]*`)|~{3,}+)[ \t]*+)([^\n]+)")
_ONLY_END_TAGS = re.compile(r"(?:</\w+>|\n)*+")


def protect(source: str) -> str:
    """Make one word of all that follows an opening fence, since the parser passes on only the first."""
    if "`" not in source and "~" not in source:
        return source
    return _INFO_STRING.sub(lambda fence: fence[1] + mask(fence[2], SPACES), source)


class CodeBlocks:
    """The code blocks of one text, held aside while the HTML around them is rewritten."""

    def __init__(self) -> None:
        self._blocks: list[tuple[str, str]] = []

    def hold(self, info: str | None, code: str) -> str:
        """Take a block from the parser, and give it the HTML that keeps the block's place."""
        language, *remarks = unmask(info or "").split() or [""]
        self._blocks.append((language, unmask(code).removesuffix("\n")))
        caption = f'<p class="code-caption">{escape(" ".join(remarks))}</p>\n' if remarks else ""
        return f"{caption}{_PLACE}\n"

    def put_back(self, html: str, growing_text: str | None) -> str:
        """Put the blocks in their places, all highlighted but for one that `growing_text` ends in the middle of."""
        if not self._blocks:
            return html
        pieces = html.split(_PLACE)
        closed = len(self._blocks)
        if growing_text and _ONLY_END_TAGS.fullmatch(pieces[-1]) and _ends_in(growing_text, self._blocks[-1][1]):
            closed -= 1
        drawn = 0
        for index, (language, code) in enumerate(self._blocks):
            button = copy_button(_("Copy"), _("Copy code"))
            block = (
                f'<div class="code" data-language="{escape(language)}">{button}'
                '<pre dir="ltr" tabindex="0"><code>'
                f"{highlight(code, language) if index < closed else escape(code, quote=False)}</code></pre></div>"
            )
            if language.lower() == "mermaid" and index < closed and (drawn := drawn + 1) <= diagrams.MAX_PER_TEXT:
                block = diagrams.with_drawing(code, block)
            pieces[index] += block
        return "".join(pieces)


def copy_button(label: str, name: str) -> str:
    """The label is shown as generated content, so that selecting a reply copies only its words."""
    return f'<button type="button" class="copy" data-label="{escape(label)}" aria-label="{escape(name)}"></button>'


def _ends_in(text: str, code: str) -> bool:
    """Whether the text stops at the code's last line, and not at a closing fence."""
    margin = "> \t\n"
    last_line = code.rstrip(margin).rpartition("\n")[2].lstrip(margin)
    return text.rstrip(margin).endswith(last_line)
