"""Cutting a text into passages, at its own joints, and never inside a value that `redact` has to recognise."""

import re
from collections.abc import Iterator
from statistics import median_low

from msgspec.structs import replace

from agents.cuts import safe_end, shortened

from . import keywords
from .reading import Passage
from .sheet import Sheet

LENGTH = 1000
"""In characters. The built-in embedding model reads about this much."""
OVERLAP = 150
MAX_TITLE = 100
MAX_KEY = 10_000
HEADER_WITHIN = 20

_FENCE_OR_HEADING = re.compile(r"^(?:(`{3,}|~{3,})|(#{1,6}) +(.+))", re.MULTILINE)
_LONG_TABLE = re.compile(r"^(\|.*\n\|[-:| ]+(?:\n\|.*){10,})", re.MULTILINE)
_KEY_BEGINS = "-----BEGIN "
_KEY = re.compile(_KEY_BEGINS + r"[A-Z ]*PRIVATE KEY.*?-----END [A-Z ]*-----", re.DOTALL)
_QUOTED = re.compile(r'"[^"]*"')


def of(sheet: Sheet, name: str) -> Iterator[Passage]:
    for text, section in _pieces(sheet):
        if text.strip():
            passage = Passage(text, sheet.page, section, b"")
            yield replace(passage, keywords=keywords.of(passage.in_context(name)))


def _pieces(sheet: Sheet) -> Iterator[tuple[str, str]]:
    """Each with its section, which only Markdown has."""
    if sheet.form == "markdown":
        return _sections(sheet.text)
    cut = _rows(sheet.text) if sheet.form == "table" else _plain(sheet.text)
    return ((text, "") for text in cut)


def _plain(text: str) -> Iterator[str]:
    """A cut inside a paragraph goes back a little, so that the sentence across it is whole in one of the two."""
    start = 0
    while start + LENGTH < len(text):
        end = _past_key(text, safe_end(text, start + LENGTH, start))
        yield text[start:end].strip("\n")
        is_clean = text[end - 2 : end] == "\n\n"
        start = end if is_clean else _past_key(text, safe_end(text, end - OVERLAP, end - 2 * OVERLAP))
    yield text[start:].strip("\n")


def _past_key(text: str, at: int) -> int:
    """A private key is longer than a passage, and only its first line gives it away."""
    begin = text.rfind(_KEY_BEGINS, max(at - MAX_KEY, 0), at + len(_KEY_BEGINS) - 1)
    key = _KEY.match(text, begin, begin + MAX_KEY) if begin >= 0 else None
    return max(key.end(), at) if key else at


def _sections(text: str) -> Iterator[tuple[str, str]]:
    """Each passage with the headings that it stands under."""
    titles: dict[int, str] = {}
    start, fence = 0, ""
    for found in _FENCE_OR_HEADING.finditer(text):
        if found[1]:
            fence = "" if fence and found[1].startswith(fence) else fence or found[1]
        elif not fence:
            level, body = len(found[2]), text[start : found.start()]
            if "\n" in body.strip() or level <= max(titles, default=level):  # Else the next one names this heading.
                yield from _under(titles, body)
            titles = {at: title for at, title in titles.items() if at < level}
            titles[level], start = found[3].strip(" #¶").replace("`", ""), found.start()
    yield from _under(titles, text[start:])


def _under(titles: dict[int, str], body: str) -> Iterator[tuple[str, str]]:
    section = " › ".join(shortened(title, MAX_TITLE) for title in list(titles.values())[-3:])
    for index, stretch in enumerate(_LONG_TABLE.split(body)):
        is_table = index % 2 == 1
        for piece in _rows(stretch, header_rows=2) if is_table else _plain(stretch):
            yield piece, section


def _rows(text: str, header_rows: int = 0) -> Iterator[str]:
    """Whole rows as they were written, under the table's header, so it does not matter what separates the cells."""
    rows = [row for row in _records(text.removeprefix("sep=;\n").removeprefix("sep=,\n")) if row.strip(",;\t| ")]
    first = header_rows - 1 if header_rows else _header_row(rows[:HEADER_WITHIN])
    header = "\n".join(rows[: first + 1])
    if len(header) > LENGTH or len(rows) <= first + 1:
        yield from _plain(text)
        return
    piece = ""
    for row in rows[first + 1 :]:
        if piece and len(piece) + len(row) > max(LENGTH - len(header), LENGTH // 2):
            yield header + piece
            piece = ""
        if len(row) > LENGTH:
            yield from (f"{header}\n{part}" for part in _plain(row))
        else:
            piece += f"\n{row}"
    if piece:
        yield header + piece


def _header_row(rows: list[str]) -> int:
    """The first that is as full as the rows further down. A title, notes or groups of columns may stand above it."""
    bare = [_QUOTED.sub("x", row) for row in rows]
    # Commas come last, since the cells of other tables often hold some.
    mark = next((mark for mark in "\t;|" if 2 * sum(mark in row for row in bare) > len(bare)), ",")
    widths = [sum(bool(cell.strip()) for cell in row.split(mark)) for row in bare]
    return next((index for index, width in enumerate(widths) if width >= median_low(widths[len(widths) // 2 :])), 0)


def _records(text: str) -> list[str]:
    """A quoted cell may hold line breaks."""
    return re.findall(r'(?:(?<![^,;\t|\n])"(?:[^"]|""){0,100000}+"|[^\n])++', text)
