"""The child process: reads a file, and writes its `Reading`."""

import sys

from chatapp.decoding import UnreadableError, as_child, gettext_noop

from . import formats, passages
from .process import MAX_CHARACTERS, MAX_MEMORY, MAX_SECONDS
from .reading import TOO_COMPLEX, Reading


def reading(name: str, data: bytes) -> Reading:
    sheets = formats.sheets(name, data)
    text = "\n\n".join(sheet.labelled for sheet in sheets)
    if len(text) > MAX_CHARACTERS:
        # Translators: This follows a file's name.
        reason = gettext_noop("has more than %(count)s million characters. Split it.")
        raise UnreadableError(reason, {"count": str(MAX_CHARACTERS // 1_000_000)})
    if not (found := [passage for sheet in sheets for passage in passages.of(sheet, name)]):
        # Translators: This follows a file's name.
        raise UnreadableError(gettext_noop("has no text."))
    scanned_pages = [sheet.page for sheet in sheets if sheet.page and sheet.is_scan]
    return Reading(text, found, scanned_pages, sheets[0].code_page)


def _make(name: str, data: bytes) -> bytes:
    try:
        return reading(name, data).to_bytes()
    except MemoryError, RecursionError:
        raise UnreadableError(TOO_COMPLEX) from None


if __name__ == "__main__":
    sys.exit(as_child(_make, MAX_SECONDS, MAX_MEMORY))
