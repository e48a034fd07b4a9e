"""All the private values in the texts of one request: the built-in kinds, and the admin's own."""

from collections.abc import Iterable, Iterator, Sequence

import regex
from phonenumbers import SUPPORTED_REGIONS

from agents.errors import RunError
from agents.redaction.finders import Find, find

PATTERN_SECONDS = 5


class Search:
    def __init__(self, kinds: frozenset[str], region: str, patterns: Sequence[str]) -> None:
        """Raises `ValueError`, beginning with the name of the setting at fault."""
        if region and region not in SUPPORTED_REGIONS:
            raise ValueError("region must be a country's two-letter code, such as US, GB or IN.")
        self._kinds, self._region, self._patterns = kinds, region, list(map(_compile, patterns))

    def __call__(self, texts: Iterable[str]) -> dict[str, list[Find]]:
        """For each text, its finds in order and without overlaps."""
        found = {text: [*find(text, self._kinds, self._region), *self._own(text)] for text in dict.fromkeys(texts)}
        # A reply repeats a value without the label that gave it away, and is sent back with the next turn.
        known = {text[f.start : f.end]: f.kind for text, finds in found.items() for f in finds if f.by_context}
        if known:
            again = regex.compile(r"(?<![A-Za-z0-9])\L<known>(?![A-Za-z0-9])", known=list(known), cache_pattern=False)
            for text, finds in found.items():
                finds += [Find(*match.span(), known[match[0]]) for match in again.finditer(text, concurrent=True)]
        return {text: _merged(finds) for text, finds in found.items()}

    def _own(self, text: str) -> Iterator[Find]:
        for pattern in self._patterns:
            try:
                spans = [match.span() for match in pattern.finditer(text, concurrent=True, timeout=PATTERN_SECONDS)]
            except TimeoutError:
                detail = f"The pattern {pattern.pattern} took more than {PATTERN_SECONDS} s."
                raise RunError("The conversation could not be redacted, so it was not sent.", detail) from None
            yield from (Find(start, end, "PRIVATE", by_context=True) for start, end in spans if end > start)


def _compile(pattern: str) -> regex.Pattern[str]:
    try:
        return regex.compile(pattern)
    except regex.error as error:
        raise ValueError(f"patterns holds {pattern}, which is no regular expression: {error}.") from None


def _merged(finds: list[Find]) -> list[Find]:
    merged: list[Find] = []
    for found in sorted(finds, key=lambda found: (found.start, -found.end)):
        if merged and found.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, found.end))
        else:
            merged.append(found)
    return merged
