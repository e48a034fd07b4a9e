"""Where to cut a text that is too long. Half of a key or of a card number is one that `redact` cannot recognise."""

import re

MAX_SHORTFALL = 4000

_BREAKS = (re.compile(r"\n\n"), re.compile(r'(?<![\d):=])\s(?![\d(])|\n|",'))


def safe_end(text: str, limit: int, start: int = 0) -> int:
    """A position at `limit` or a little before it: between paragraphs, or else between words that are not numbers."""
    earliest = max(limit - MAX_SHORTFALL, (start + limit) // 2)
    for pattern in _BREAKS:
        if ends := [found.end() for found in pattern.finditer(text, earliest, limit + 1) if found.end() <= limit]:
            return ends[-1]
    return limit


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: safe_end(text, limit)]
