"""A text as the terms by which it is found."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

MAX_LENGTH = 40
MIN_PREFIX = 3

# Accents, Hebrew points, Arabic vowel marks, variation selectors, and what only joins or stretches letters.
ACCENTS = (
    "\xad\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670"
    "\u1ab0-\u1aff\u1dc0-\u1dff\u200c\u200d\u20d0-\u20ff\ufe00-\ufe0f\ufe20-\ufe2f"
)
# Thai, Lao, Myanmar, Khmer, kana and Han are written without spaces, and Korean joins its particles to the word.
UNSPACED = (
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3005-\u3007\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U0003ffff"
)
# The vowel signs of Indic scripts are no `\w`.
LETTER = rf"(?:[^\W_{UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"

_ACCENT = re.compile(f"[{ACCENTS}]")
_PLAIN = {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"}  # Unicode does not decompose these.
_ODD_LETTER = re.compile(f"[{''.join(_PLAIN)}]")
_ASCII_WORD = re.compile("[a-z0-9]+")
_WORD = re.compile(f"([{UNSPACED}]+)|({LETTER}+)")


class Term(NamedTuple):
    """What a query asks for."""

    text: str
    is_prefix: bool


def fold(text: str) -> str:
    """Without case, accents or differences of width."""
    if text.isascii():
        return text.lower()
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold()))
    return unicodedata.normalize("NFC", _ODD_LETTER.sub(lambda letter: _PLAIN[letter[0]], bare))


def each(text: str) -> list[str]:
    """The words, in order. In a script without spaces, a term begins at every character and is two long."""
    if text.isascii():
        return list(_ASCII_WORD.findall(text.lower()))
    found: list[str] = []
    for run, word in _WORD.findall(fold(text)):
        found += [run[at : at + 2] for at in range(len(run))] if run else [word]
    return found


def of(text: str) -> list[str]:
    """Each term once."""
    return [word[:MAX_LENGTH] for word in dict.fromkeys(each(text))]


def words(query: str) -> list[str]:
    return list(dict.fromkeys(run or word[:MAX_LENGTH] for run, word in _WORD.findall(fold(query))))


def is_unspaced(word: str) -> bool:
    return bool((found := _WORD.match(word)) and found[1])


def wanted(word: str) -> Iterator[Term]:
    """A word of a query also finds the words that begin with it, unless it is very short."""
    if not is_unspaced(word):
        yield Term(word, len(word) >= MIN_PREFIX)
    elif len(word) == 1:
        yield Term(word, True)
    else:
        yield from (Term(word[at : at + 2], False) for at in range(len(word) - 1))


def line(terms: Iterable[str], tag: str = "") -> str:
    """How terms are stored: each after a space and the tag, and a space at the end."""
    return "".join([f" {tag}{term}" for term in terms]) + " "


def needle(term: Term, tag: str = "") -> str:
    """What a `line` contains if it matches."""
    return f" {tag}{term.text}{'' if term.is_prefix else ' '}"
