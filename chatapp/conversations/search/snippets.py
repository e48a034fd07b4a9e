"""The place in a text where a query matches, with the matches marked."""

import re
from collections.abc import Sequence
from functools import lru_cache

from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from chatapp import terms

BEFORE, LENGTH = 40, 180
STEP, OVERLAP = 200, 100

# A character, with whatever folding may join to it: accents, kana's voicing marks, and the rest of a Korean syllable.
_CLUSTER = re.compile(f".[{terms.ACCENTS}\u3099\u309a\uff9e\uff9f\u1160-\u11ff]*", re.DOTALL)
_LETTER = re.compile(terms.LETTER)
_fold = lru_cache(maxsize=4096)(terms.fold)


class Marker:
    def __init__(self, words: Sequence[str]) -> None:
        self._words = words

    def snippet(self, text: str) -> SafeString | None:
        """None if no word is in it after all: the index knows which pairs of characters it holds, but not where."""
        for start in range(0, len(text), STEP):
            piece = terms.fold(text[start : start + STEP + OVERLAP])
            if not any(word in piece for word in self._words):
                continue
            offset = max(start - OVERLAP, 0)
            around = text[offset : start + STEP + OVERLAP + LENGTH]
            if spans := [span for span in self._spans(around) if span[0] + offset >= start]:
                first = max(spans[0][0] - BEFORE, 0)
                if first and (space := around.find(" ", first, spans[0][0])) >= 0:
                    first = space + 1
                last = min(first + LENGTH, len(around))
                html = _marked(around, spans, first, last)
                return mark_safe(f"{'…' * bool(offset + first)}{html}{'…' * (offset + last < len(text))}")
        return None

    def whole(self, text: str) -> SafeString:
        return mark_safe(_marked(text, self._spans(text), 0, len(text)))

    def _spans(self, text: str) -> list[tuple[int, int]]:
        """Matches are found in the folded text, and each of its characters remembers where it came from."""
        folded, origins = "", []
        for cluster in _CLUSTER.finditer(text):
            folded += (piece := _fold(cluster[0]))
            origins += [cluster.span()] * len(piece)
        spans = []
        for word in self._words:
            is_unspaced = terms.is_unspaced(word)
            for match in re.finditer(re.escape(word), folded):
                start, end = match.span()
                begins = not (start and _LETTER.match(folded, start - 1))
                if is_unspaced or (begins and (len(word) >= terms.MIN_PREFIX or not _LETTER.match(folded, end))):
                    spans.append((origins[start][0], origins[end - 1][1]))
        return sorted(spans)


def _marked(text: str, spans: list[tuple[int, int]], first: int, last: int) -> str:
    html, at = [], first
    for start, end in spans:
        if (start := max(start, at)) < (end := min(end, last)):
            html += [escape(text[at:start]), "<mark>", escape(text[start:end]), "</mark>"]
            at = end
    return "".join([*html, escape(text[at:last])])
