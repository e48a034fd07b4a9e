"""Where a text holds private values. It loads large tables, and a search may be slow: keep it off the event loop."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import regex
from phonenumbers import Leniency, PhoneNumberMatcher
from stdnum import iban, luhn, numdb

Span = tuple[int, int]


class Find(NamedTuple):
    start: int
    end: int
    kind: str
    by_context: bool = False
    """Its neighbours gave it away, so the same value may stand elsewhere unrecognised."""


# Edges are spelt out, since in Chinese or Japanese `\b` sees none between a word and a number.
_START, _END = r"(?<![A-Za-z0-9]|\d[.])", r"(?![A-Za-z0-9])"
_LETTER = r"\p{Latin}\p{Cyrillic}\p{Greek}\p{M}0-9"

# Each takes the place of as many characters, so that positions hold. An escape is how JSON in a result breaks a line.
_ESCAPE = regex.compile(r"\\[nrt]")
_LOOKALIKES = {
    **dict.fromkeys(map(ord, "\u00a0\u2007\u2009\u202f\u3000"), " "),
    **dict.fromkeys(map(ord, "‐‑‒–−"), "-"),
    **{code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)},
}

_DOMAIN = rf"(?:[{_LETTER}\-]{{1,63}}\.){{1,10}}[{_LETTER}--[0-9]]{{2,63}}"
_EMAIL = regex.compile(rf"[{_LETTER}][{_LETTER}._%+'\-]*+(*SKIP)@{_DOMAIN}", regex.VERSION1)
_CARD = regex.compile(rf"{_START}(?:2[2-7]|[3-6]\d)\d\d(?:\d{{9,15}}|(?:[ -]\d{{3,6}}){{2,4}}){_END}", regex.ASCII)
_ISSUED = regex.compile(r"4\d{12}|3[0689]\d{12}|3[47]\d{13}|(?!3[47])\d{16,19}")  # The lengths that networks use.
_IBAN = regex.compile(rf"{_START}[A-Za-z]{{2}}\d\d(?:[ -]?[A-Za-z0-9]){{11,30}}{_END}", regex.ASCII)
_NUMBER = regex.compile(rf"{_START}\(?\+?\d(?:[ ()./-]{{0,3}}\d){{6,20}}", regex.ASCII)
_NOT_A_DATE = r"(?!\d\d?[./-]\d\d?[./-]\d{4}\b|\d\d/\d\d/\d\d )"
_NATIONAL = regex.compile(
    rf"{_START}(?:(?:\+?1[ .-]?)?(?:\(\d{{3}}\)[ .-]?|\d{{3}}[ .-])\d{{3}}[ .-]\d{{4}}"  # North America
    rf"|(?<!\d-){_NOT_A_DATE}\(?0(?:0[1-9](?:[ ()./-]{{0,3}}\d){{8,13}}|[1-9](?:[ ()./-]{{0,3}}\d){{7,10}})){_END}",
    regex.ASCII,
)
_NAMED_PHONE = regex.compile(
    r"(?i)\b(?:(?:tele|cell)?phone|tel|mobile|cell|fax|whatsapp|(?:call|text) (?:me|us|him|her))"
    r"(?:[ _]number| is| at| on){0,3}[\s.:=\"']{1,4}\K"
    rf"{_NOT_A_DATE}(?!\d{{4}}-\d\d-\d\d)\(?\d(?:[ ().-]{{0,2}}\d){{6,14}}"
)
_KEY = regex.compile(
    r"(?<![A-Za-z0-9])(?:"
    r"(?:sk|xai|pplx|glpat|pypi|xox[abeprs]|xapp)-(?=[\w-]{0,200}[\dA-Z])[\w-]{16,}"
    r"|(?:[sr]k_(?:live|test)|whsec|gh[opsur]|github_pat|hf|gsk|npm|r8)_(?=\w{0,200}[\dA-Z])\w{16,}"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|ya29\.[\w-]{20,}|SG\.[\w-]{16,}\.[\w-]{16,}"
    r"|eyJ[\w-]{8,}+(*SKIP)\.[\w-]{8,}\.[\w-]*)"
    r"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----(?s:.{0,10000}?-----END [A-Z ]{0,40}-----|[\w+/=\s]*)",
    regex.ASCII,
)
_NAMED_KEY = regex.compile(
    r"(?i)(?:(?:(?:api|access|secret|private)[ _-]?key|token|secret|password)[\"']?(?: ?[:=]| is) ?[\"'`]?|bearer )"
    r"\K(?=[\w+/=.~-]{0,200}\d)[\w+/=.~-]{15,}[\w+/=]"
    r"|://[^\s:/@]{0,100}:\K[^\s/@]{4,200}(?=@)",
    regex.ASCII,
)
_GROUP_END = regex.compile(r"(?r)[ -]|$")


def find(text: str, kinds: frozenset[str], region: str) -> Iterator[Find]:
    """Finds may overlap."""
    text = _ESCAPE.sub("  ", text if text.isascii() else text.translate(_LOOKALIKES))
    if "KEY" in kinds:
        yield from (Find(*span, "KEY") for span in _spans(_KEY, text))
        yield from (Find(*span, "KEY", by_context=True) for span in _spans(_NAMED_KEY, text))
    if "EMAIL" in kinds and "@" in text:
        yield from (Find(*span, "EMAIL") for span in _spans(_EMAIL, text))
    if "IBAN" in kinds:
        yield from (Find(*span, "IBAN") for span in _checked(_IBAN, text, _is_iban))
    if "CARD" in kinds:
        yield from (Find(*span, "CARD") for span in _checked(_CARD, text, _is_card))
    if "PHONE" in kinds:
        yield from (Find(*span, "PHONE") for span in (*_dialable(text, region), *_spans(_NATIONAL, text)))
        yield from (Find(*span, "PHONE", by_context=True) for span in _spans(_NAMED_PHONE, text))


def _spans(pattern: regex.Pattern[str], text: str) -> Iterator[Span]:
    return (match.span() for match in pattern.finditer(text, concurrent=True))


def _checked(pattern: regex.Pattern[str], text: str, is_valid: Callable[[str], bool]) -> Iterator[Span]:
    """A number in groups may run into the next one, as a card's does into its expiry date. Its checksum tells."""
    for match in pattern.finditer(text, overlapped=True, concurrent=True):
        for end in _GROUP_END.finditer(match[0]):
            if is_valid(match[0][: end.start()].replace(" ", "").replace("-", "")):
                yield match.start(), match.start() + end.start()
                break


def _is_card(digits: str) -> bool:
    return bool(_ISSUED.fullmatch(digits)) and luhn.is_valid(digits)


def _is_iban(characters: str) -> bool:
    return len(characters) == _iban_length(characters[:2].upper()) and iban.is_valid(characters, check_country=False)


@cache
def _iban_length(country: str) -> int:
    """Checking each word of a hex dump in full would take seconds."""
    structure = numdb.get("iban").info(country)[0][1].get("bban", "")
    return 4 + sum(map(int, regex.findall(r"\d+", structure)))


def _dialable(text: str, region: str) -> Iterator[Span]:
    """With a country code, any number of a possible length. Without one, those that exist in `region`."""
    for start, end in _spans(_NUMBER, text):
        international = "+" in text[start : start + 2]
        if international or region:
            leniency = Leniency.POSSIBLE if international else Leniency.VALID
            numbers = PhoneNumberMatcher(text[start:end], region or None, leniency)
            yield from ((start + number.start, start + number.end) for number in numbers)
