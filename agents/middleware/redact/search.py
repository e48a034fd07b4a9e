"""All the private values in the texts of one request: the built-in kinds, and the admin's own."""

import re
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b

import regex
from phonenumbers import SUPPORTED_REGIONS

from agents.errors import RunError
from agents.middleware.redact.finders import Find, find
from agents.translation import translatable as _

PATTERN_SECONDS = 5
MAX_REMEMBERED = 50_000

_WORD = re.compile(r"[A-Za-z0-9]+|.", re.DOTALL)
_INSIDE_A_WORD = re.compile(r"(?<=[A-Za-z0-9])[A-Za-z0-9]")


class Search:
    def __init__(self, kinds: frozenset[str], region: str, patterns: Sequence[str]) -> None:
        """Raises `ValueError`, beginning with the name of the setting at fault."""
        if region and region not in SUPPORTED_REGIONS:
            raise ValueError("region must be a country's two-letter code, such as US, GB or IN.")
        self._kinds, self._region, self._patterns = kinds, region, list(map(_compile, patterns))
        self._seen: dict[bytes, list[Find]] = {}
        self._weight = 0

    def __call__(self, texts: Iterable[str], known: dict[str, str]) -> dict[str, list[Find]]:
        """For each text, its finds in order and without overlaps.

        `known` has the kinds of values that only a label gave away, and gains those that these texts give away.
        """
        found = {text: self._finds(text) for text in texts}
        known |= {text[f.start : f.end]: f.kind for text, finds in found.items() for f in finds if f.by_context}
        lengths: dict[str, set[int]] = {}
        for value in known:
            lengths.setdefault(_WORD.findall(value)[0], set()).add(len(value))
        return {text: _merged([*finds, *_repeats(text, known, lengths)]) for text, finds in found.items()}

    def _finds(self, text: str) -> list[Find]:
        """Each call repeats the conversation, so finds are remembered: as positions, with none of the text."""
        digest = blake2b(text.encode(errors="replace")).digest()
        if (finds := self._seen.get(digest)) is None:
            if self._weight > MAX_REMEMBERED:
                self._seen, self._weight = {}, 0
            finds = self._seen[digest] = [*find(text, self._kinds, self._region), *self._own(text)]
            self._weight += 1 + len(finds)
        return finds

    def _own(self, text: str) -> Iterator[Find]:
        for pattern in self._patterns:
            try:
                matches = list(pattern.finditer(text, concurrent=True, timeout=PATTERN_SECONDS))
                finds = [
                    Find(*match.span(), "PRIVATE", by_context=not pattern.fullmatch(match[0], timeout=PATTERN_SECONDS))
                    for match in matches
                    if match[0]
                ]
            except TimeoutError:
                detail = f"The pattern {pattern.pattern} took more than {PATTERN_SECONDS} s."
                raise RunError(_("The conversation could not be redacted, so it was not sent."), detail) from None
            yield from finds


def _compile(pattern: str) -> regex.Pattern[str]:
    try:
        return regex.compile(pattern)
    except regex.error as error:
        raise ValueError(f"patterns holds {pattern}, which is no regular expression: {error}.") from None


def _repeats(text: str, known: dict[str, str], lengths: dict[str, set[int]]) -> Iterator[Find]:
    """Where known values stand as whole words. `lengths` has theirs by first word, so their number hardly matters."""
    for word in _WORD.finditer(text) if known else ():
        for length in lengths.get(word[0], ()):
            start, end = word.start(), word.start() + length
            if (kind := known.get(text[start:end])) and end <= len(text) and not _INSIDE_A_WORD.match(text, end):
                yield Find(start, end, kind)


def _merged(finds: list[Find]) -> list[Find]:
    merged: list[Find] = []
    for found in sorted(finds, key=lambda found: (found.start, -found.end)):
        if merged and found.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, found.end))
        else:
            merged.append(found)
    return merged
