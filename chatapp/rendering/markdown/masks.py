"""Stand-ins that carry a character past the parser without its meaning in Markdown.

A backslash escape would show inside code, and only the parser knows where code is. A mask can be put on anywhere,
because it comes off everywhere. Masks are Unicode's noncharacters, which are set aside for such internal use.
"""

import re
from html import escape

_noncharacters = map(chr, range(0xFDD0, 0xFDF0))

SPACES = " \t\xa0\u2003\u2009\u202f\u3000"
MASKS = {character: next(_noncharacters) for character in "<&\\*_[]|#+-=:~" + SPACES}

# Marks stand for no character of the text.
FORMULA_START = next(_noncharacters)
FORMULA_END = next(_noncharacters)
LETTER = next(_noncharacters)
ITEM_NUMBER = next(_noncharacters)

ANY = "\ufdd0-\ufdef"
NUMBER_MARK = f"{ITEM_NUMBER}([0-9]+){ITEM_NUMBER} "

_MASK_OR_MARK = re.compile(f"{NUMBER_MARK}|[{ANY}]")
_UNUSABLE = re.compile(f"[{ANY}\ud800-\udfff]")


def normalise(text: str) -> str:
    """The text with one kind of line ending, and U+FFFD for what HTML cannot hold or what would pass for a mask."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not text.isascii():
        text = _UNUSABLE.sub("\ufffd", text)
    return text.replace("\0", "\ufffd")


def mask(text: str, characters: str) -> str:
    for character in characters:
        text = text.replace(character, MASKS[character])
    return text


def unmask(text: str, *, as_html: bool = False) -> str:
    """The text as it was written. In HTML, the characters that come back are escaped."""
    if text.isascii():
        return text
    for character, stand_in in MASKS.items():
        if stand_in in text:
            text = text.replace(stand_in, escape(character) if as_html else character)
    if any(mark in text for mark in (FORMULA_START, FORMULA_END, LETTER, ITEM_NUMBER)):
        return _MASK_OR_MARK.sub("", text)
    return text
