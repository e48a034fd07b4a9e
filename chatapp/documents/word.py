"""A Word file as Markdown, with tracked changes accepted.

Converters to HTML drop the text of elements that they do not know, such as fields, and renumber clauses. This takes all
text but what is known to be unseen.
"""

import re
import zipfile
import zlib
from collections.abc import Iterator
from io import BytesIO
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from chatapp.decoding import DAMAGED, UnreadableError

from .reading import NOT_A_DOCUMENT
from .word_styles import Numbering, Styles, attribute, value

_PART = re.compile(r"word/((?:document|header|footer)\d*|styles|numbering|footnotes|endnotes)\.xml")
_UNSEEN = {"del", "moveFrom", "Fallback", "rt", "pPr", "rPr", "sdtPr", "trPr", "tcPr"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_AROUND = {
    "sup": ("^{", "}"),
    "sub": ("_{", "}"),
    "num": ("(", ")"),
    "den": ("/(", ")"),
    "rad": ("√(", ")"),
    "d": ("(", ")"),
}
_NOTES = {"footnote": "", "endnote": "e"}


def markdown(data: bytes) -> str:
    try:
        archive = zipfile.ZipFile(BytesIO(data))
        names = filter(None, map(_PART.fullmatch, archive.namelist()))
        parts = {name[1]: ElementTree.fromstring(archive.read(name[0])) for name in names}
    except zipfile.BadZipFile, zlib.error, ElementTree.ParseError, EOFError:
        raise UnreadableError(DAMAGED) from None
    if not (bodies := [root for name, root in parts.items() if name.startswith("document")]):
        raise UnreadableError(NOT_A_DOCUMENT)
    styles = Styles(parts.get("styles"))
    reader = _Reader(styles, Numbering(parts.get("numbering"), styles))
    margins = (root for name, root in sorted(parts.items()) if name.startswith(("header", "footer")))
    blocks = list(reader.blocks(bodies[0]))
    for kind, prefix in _NOTES.items():
        notes = {attribute(note, "id"): " ".join(reader.blocks(note)) for note in parts.get(f"{kind}s", ())}
        blocks += [f"[^{prefix}{number}]: {text}" for number, text in notes.items() if text]
    return "\n\n".join([*blocks, *dict.fromkeys(block for root in margins for block in reader.blocks(root))])


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


class _Reader:
    def __init__(self, styles: Styles, numbering: Numbering) -> None:
        self._styles, self._numbering = styles, numbering

    def blocks(self, parent: Element) -> Iterator[str]:
        for block in _within(parent, "p", "tbl"):
            if text := self._paragraph(block) if _name(block) == "p" else self._table(block):
                yield text

    def _paragraph(self, paragraph: Element) -> str:
        is_deleted = paragraph.find("{*}pPr/{*}rPr/{*}del") is not None
        label = "" if is_deleted else self._numbering.label(paragraph)
        if not (text := "".join(map(self._inline, paragraph)).strip()):
            return ""
        heading = "#" * self._styles.heading_level(paragraph)
        return " ".join(filter(None, [heading, label, text.replace("\n", " ") if heading else text]))

    def _table(self, table: Element) -> str:
        rows: list[list[str]] = []
        for row in (row for row in _within(table, "tr") if row.find("{*}trPr/{*}del") is None):
            cells = [""] * _count(value(row, "trPr/gridBefore"))
            for cell in _within(row, "tc"):
                text = " ".join(" ".join(self.blocks(cell)).split()).replace("|", "\\|")
                is_merged_upwards = cell.find("{*}tcPr/{*}vMerge") is not None
                if is_merged_upwards and rows and not text:
                    text = "".join(rows[-1][len(cells) : len(cells) + 1])
                cells += [text, *[""] * (_count(value(cell, "tcPr/gridSpan")) - 1)]
            rows.append(cells)
        if not any(map(any, rows)):
            return ""
        return "\n".join(f"| {' | '.join(cells)} |" for cells in [rows[0], ["---"] * len(rows[0]), *rows[1:]])

    def _inline(self, element: Element) -> str:
        match name := _name(element):
            case "t":
                return element.text or ""
            case "txbxContent":
                return "\n".join(["", *self.blocks(element), ""])
            case "docPr":
                return f"[{description}]" if (description := element.get("descr")) else ""
            case "checkBox":
                switch = "checked" if element.find("{*}checked") is not None else "default"
                return "☒" if _is_on(element, switch) else "☐"
            case "footnoteReference" | "endnoteReference":
                return f"[^{_NOTES[name.removesuffix('Reference')]}{attribute(element, 'id')}]"
            case "chr":
                return attribute(element, "val")
            case _ if name in _UNSEEN or (name == "r" and _is_on(element, "rPr/{*}vanish")):
                return ""
        text = _CHARACTERS.get(name) or "".join(map(self._inline, element))
        if name == "r" and text.isdigit() and _is_raised(element):
            return f"^{text}"
        before, after = _AROUND.get(name, ("", ""))
        return text and f"{before}{text}{after}"


def _within(parent: Element, *names: str) -> Iterator[Element]:
    """The nearest of these under it, through wrappers such as content controls."""
    for child in parent:
        if _name(child) in names:
            yield child
        elif _name(child) not in _UNSEEN:
            yield from _within(child, *names)


def _is_raised(run: Element) -> bool:
    return value(run, "rPr/vertAlign") == "superscript" or _count(value(run, "rPr/position")) > 3


def _is_on(element: Element, path: str) -> bool:
    switch = element.find(f"{{*}}{path}")
    return switch is not None and attribute(switch, "val") not in ("0", "false", "off")


def _count(text: str) -> int:
    return min(int(text), 63) if text.isdecimal() else 0
