"""Where the writer of a chat reply means something other than what CommonMark reads."""

import re
from html import escape

from django.utils.translation import gettext as _

from .masks import ITEM_NUMBER, LETTER, MASKS, NUMBER_MARK, mask

CJK = "\u1100-\u11ff\u2e80-\ua4cf\uac00-\ud7af\uf900-\ufaff\ufe30-\ufe4f\uff00-\uffef\U00020000-\U0003ffff"

# These run on every update of every live reply. A pattern that begins with a literal is searched for far faster
# than one that begins with a look-behind, which is why the look-behinds come second.
_LONE_TILDE = re.compile(r"~(?<![~\\]~)(?!~)")
_TIMES = re.compile(r"\*(?<=[A-Za-z0-9)]\*)\*?(?=[0-9])")
_STARS = re.compile(r"\*(?<=([^\s*\\])\*)\**+(?=([^\s*]))")
_CJK = re.compile(f"[{CJK}]")
_ITEM = re.compile(r"\n[ \t>]*+(?!1[.)])([0-9]{1,9})[.)] {1,4}+(?![\s#>]|```|~~~|[-+*_]\s|---|\[[ xX]]|[0-9]+[.)]\s)")
_NUMBERED_ITEM = re.compile(f"<li>(\n<p>)?{NUMBER_MARK}")

_HEADING = re.compile("<h[1-6]")
_BREAK_TAG = re.compile(f"(<code>[^<]*)|{MASKS['<']}(?i:br) ?/?&gt;(?:<br>)?")
_ESCAPED_BRACKET = re.compile(rf"(<code>[^<]*)|\\{MASKS['<']}")
_FOOTNOTE = re.compile(r"(<code>[^<]*|<a [^>]*)|\[\^([0-9]+)]")
_SOFT_BREAK = re.compile(
    r"\n(?!</?(?:p|h[1-6r]|[ou]l|li|blockquote|div|table|tbody|tr)\b|\Z)"
    r"(?<!/>\n)(?<!</h[1-6]>\n)(?<!</[ou]l>\n)(?<!</blockquote>\n)(?<!</table>\n)"
)


def protect(source: str) -> str:
    """Keep `~5 to ~10` and `2*3*4` as they are, let CJK be bold, and note the number that each list item was given."""
    if "~" in source:
        source = _LONE_TILDE.sub(MASKS["~"], source)
    if "*" in source:
        source = _TIMES.sub(lambda stars: mask(stars[0], "*"), source)
        if not source.isascii():
            source = _STARS.sub(_free_from_punctuation, source)
    return _ITEM.sub(lambda item: f"{item[0]}{ITEM_NUMBER}{item[1]}{ITEM_NUMBER} ", source)


def finish(html: str) -> str:
    """Show line breaks, footnote marks and the list items' own numbers, and label things for a screen reader."""
    if ITEM_NUMBER in html:
        html = _NUMBERED_ITEM.sub(lambda item: f'<li value="{item[2]}">{item[1] or ""}', html)
    if "^" in html:
        html = _FOOTNOTE.sub(lambda found: found[1] or f"<sup>[{found[2]}]</sup>", html)
    html = _SOFT_BREAK.sub("<br>\n", html)
    if "<h" in html:  # Whatever size a model gives them, they come under its name, which is on level 2.
        html = _HEADING.sub(r'\g<0> aria-level="3"', html)
    if "<input " in html:
        label = escape(_("Done"))
        html = html.replace("<input ", f'<input aria-label="{label}" ')
    if MASKS["<"] in html:
        html = _ESCAPED_BRACKET.sub(lambda found: found[1] or "&lt;", html)
        html = _BREAK_TAG.sub(lambda found: found[1] or "<br>", html)
    return html


def _free_from_punctuation(stars: re.Match[str]) -> str:
    """CommonMark wants a space outside stars that have punctuation inside, but CJK is written without spaces."""
    before, after = stars.groups()
    if before.isalnum() == after.isalnum() or not _CJK.search(before + after):
        return stars[0]
    return stars[0] + LETTER if before.isalnum() else LETTER + stars[0]
