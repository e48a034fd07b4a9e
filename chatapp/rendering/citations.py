"""The numbers by which a reply cites its passages, as buttons that open them."""

import re
from collections.abc import Collection

from django.utils.html import format_html
from django.utils.translation import gettext as _

from agents import Citation, Message
from agents.updates import citations

_MARK = r"(?:\[\^?|【)([0-9]{1,3}(?: ?[-–,;] ?[0-9]{1,3})*)[]】]"
_IN_MARKDOWN = re.compile(rf"```.*?(?:```|\Z)|`[^`\n]*+`|{_MARK}", re.DOTALL)
_IN_HTML = re.compile(rf"<(a|code|math|pre)\b.*?</\1>|<[^>]*+>|{_MARK}", re.DOTALL)
_WRAP = re.compile(r"(?<=[^\n]{50}[^.:!?\n])\n(?![-•*\n])")
_SPAN = re.compile("([0-9]+)(?: ?[-–] ?([0-9]+))?")
_NUMBER = re.compile("[0-9]+")


def linked(blocks: tuple[str, ...], message: Message) -> tuple[str, ...]:
    """A number that is no passage's stays text."""
    if not (numbers := {str(citation.number) for citation in citations(message)}):
        return blocks
    return tuple(_IN_HTML.sub(lambda found: _buttons(found[0], numbers) if found[2] else found[0], b) for b in blocks)


def cited_and_not(message: Message) -> tuple[list[Citation], list[Citation]]:
    spans = _SPAN.findall(";".join(_IN_MARKDOWN.findall(message.text)))
    cited = {number for first, last in set(spans) for number in range(int(first), int(last or first) + 1)}
    given = citations(message)
    return [c for c in given if c.number in cited], [c for c in given if c.number not in cited]


def reflowed(citation: Citation) -> str:
    """A PDF's lines end where its page did, which a narrower box would show as ragged."""
    return _WRAP.sub(" ", citation.text) if citation.page else citation.text


def _buttons(mark: str, numbers: Collection[str]) -> str:
    def button(found: re.Match[str]) -> str:
        label = _("Source %(number)s") % {"number": found[0]}
        html = format_html('<button data-do="cite" value="{0}" aria-label="{1}">{0}</button>', found[0], label)
        return html if found[0] in numbers else found[0]

    return mark if (html := _NUMBER.sub(button, mark)) == mark else f'<span class="cite">{html}</span>'
