"""Cutting a text into passages, at its own joints."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from msgspec.structs import replace
from semantic_text_splitter import MarkdownSplitter, TextSplitter

from . import keywords
from .reading import Passage
from .sheet import Sheet

LENGTH = 1000
"""In characters. The built-in embedding model reads about this much."""
OVERLAP = 150
MAX_SECTION = 200

_FENCE_OR_HEADING = re.compile(r"^(?:(`{3,}|~{3,})|(#{1,6}) +(.+))", re.MULTILINE)
_CELL_BREAK = re.compile(r"[,;\t|]")


def of(sheet: Sheet, name: str) -> Iterator[Passage]:
    cut = {"plain": _plain, "markdown": _sections, "table": _rows}[sheet.form]
    for text, section in cut(sheet.text):
        if text.strip():
            passage = Passage(text, sheet.page, section, b"")
            yield replace(passage, keywords=keywords.of(passage.in_context(name)))


def _plain(text: str) -> Iterator[tuple[str, str]]:
    return ((piece, "") for piece in TextSplitter(LENGTH, OVERLAP).chunks(text))


def _sections(text: str) -> Iterator[tuple[str, str]]:
    """Each passage with the heading that it stands under. A heading alone is none, since the next one names it."""
    starts, titles, fence = [0], [""], ""
    for found in _FENCE_OR_HEADING.finditer(text):
        if found[1]:
            fence = "" if fence and found[1].startswith(fence) else fence or found[1]
        elif not fence:
            starts.append(found.start())
            titles.append(found[3].strip(" #¶").replace("`", "")[:MAX_SECTION])
    pieces = MarkdownSplitter(LENGTH, OVERLAP).chunk_indices(text)
    for (start, piece), following in zip(pieces, [*pieces[1:], None], strict=False):
        at = bisect_right(starts, start)
        is_heading = starts[at - 1] == start and titles[at - 1] and "\n" not in piece and len(piece) < MAX_SECTION
        if not (is_heading and following and bisect_right(starts, following[0]) == at):
            yield piece, titles[at - 1]


def _rows(text: str) -> Iterator[tuple[str, str]]:
    """Whole rows as they were written, under the table's header, so it does not matter what separates the cells."""
    rows = [row for row in _records(text.removeprefix("sep=;\n").removeprefix("sep=,\n")) if row.strip(",;\t| ")]
    widths = [sum(bool(cell.strip()) for cell in _CELL_BREAK.split(row)) for row in rows[:10]]
    first = next((index for index, width in enumerate(widths) if width > 1), 0)  # A title may stand above it.
    header = "\n".join(rows[: first + 1])
    if len(header) > LENGTH or len(rows) <= first + 1:
        yield from _plain(text)
        return
    piece = ""
    for row in rows[first + 1 :]:
        if piece and len(piece) + len(row) > max(LENGTH - len(header), LENGTH // 2):
            yield header + piece, ""
            piece = ""
        if len(row) > LENGTH:
            yield from ((f"{header}\n{part}", "") for part, _section in _plain(row))
        else:
            piece += f"\n{row}"
    if piece:
        yield header + piece, ""


def _records(text: str) -> list[str]:
    """A quoted cell may hold line breaks."""
    return re.findall(r'(?:(?<![^,;\t|\n])"(?:[^"]|""){0,100000}+"|[^\n])++', text)
