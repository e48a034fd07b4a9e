"""A text as the numbers by which keyword search knows its words."""

import re
import struct
from zlib import crc32

from Stemmer import Stemmer

from chatapp import terms

_HYPHENATED = re.compile(r"\b[^\W\d]++-[^\W\d]++")


def of(text: str) -> bytes:
    """Four bytes for each word. English endings are taken off, which does other languages no harm.

    A hyphen may only have ended a line, so such a word also counts as one.
    """
    text = " ".join([text, *(word.replace("-", "") for word in _HYPHENATED.findall(text))]) if "-" in text else text
    stems = Stemmer("english", 0).stemWords(terms.each(text))
    return struct.pack(f"<{len(stems)}I", *map(crc32, map(str.encode, stems)))
