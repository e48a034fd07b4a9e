"""A text as the numbers by which keyword search knows its words."""

import struct
from zlib import crc32

from Stemmer import Stemmer

from chatapp import terms


def of(text: str) -> bytes:
    """Four bytes for each word. English endings are taken off, which does other languages no harm."""
    stems = Stemmer("english", 0).stemWords(terms.each(text))
    return struct.pack(f"<{len(stems)}I", *map(crc32, map(str.encode, stems)))
