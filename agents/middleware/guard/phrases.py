"""Finds phrases as whole words, whatever their case, width, spacing, hyphens or Markdown emphasis."""

import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator

import regex

# Scripts that put no space between words are matched by character.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[\p{{L}}\p{{N}}\p{{M}}--[{_UNSPACED}]]"
_ESCAPE = r"\\(?:[nrt]|\Z)(*SKIP)(*FAIL)"  # How JSON breaks a line.
_TOKEN = regex.compile(rf"{_ESCAPE}|{_LETTER}[{_LETTER}\p{{Cf}}]*|[^\s*_`~\p{{Pd}}\p{{Cf}}]", regex.VERSION1)
_INVISIBLE = regex.compile(r"\p{Cf}")


class Phrases:
    """The time that a search takes hardly depends on how many there are."""

    def __init__(self, phrases: Iterable[str]) -> None:
        forms = {"".join(f"{_plain(token)} " for token in _TOKEN.findall(phrase)) for phrase in phrases}
        self._forms = sorted(forms - {""})

    def settled(self, text: str, *, last: bool) -> int | None:
        """None if the text holds a phrase. Otherwise, where one may be beginning that more text would complete."""
        begun: list[tuple[int, str]] = []
        for start, word in self._words(text, last):
            begun = [(at, form + word) for at, form in (*begun, (start, "")) if self._first_with(form + word)]
            if any(self._first_with(form) == form for _, form in begun):
                return None
        return begun[0][0] if begun and not last else len(text)

    @staticmethod
    def last_word(text: str) -> int:
        """Where the word begins that more text might lengthen."""
        if text.endswith("\\"):
            return len(text) - 1
        tokens = list(_TOKEN.finditer(text))
        return tokens[-1].start() if tokens and tokens[-1].end() == len(text) else len(text)

    @staticmethod
    def _words(text: str, last: bool) -> Iterator[tuple[int, str]]:
        """A space marks a word as whole."""
        for token in _TOKEN.finditer(text):
            is_whole = last or token.end() < len(text)
            yield token.start(), _plain(token[0]) + (" " if is_whole else "")

    def _first_with(self, beginning: str) -> str:
        index = bisect_left(self._forms, beginning)
        return self._forms[index] if index < len(self._forms) and self._forms[index].startswith(beginning) else ""


def _plain(token: str) -> str:
    if token.isascii():
        return token.lower()
    return unicodedata.normalize("NFKD", _INVISIBLE.sub("", token)).casefold().replace("’", "'")
