"""What a Word paragraph has by its style: its level as a heading, and the number that Word would show before it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element

MAX_INHERITANCE = 20

_ROMAN = dict(m=1000, cm=900, d=500, cd=400, c=100, xc=90, l=50, xl=40, x=10, ix=9, v=5, iv=4, i=1)  # noqa: C408


def attribute(element: Element, name: str) -> str:
    """In any namespace, since strict files have other ones."""
    return next((text for key, text in element.items() if key.rpartition("}")[2] == name), "")


def value(element: Element | None, path: str) -> str:
    found = None if element is None else element.find("{*}" + path.replace("/", "/{*}"))
    return "" if found is None else attribute(found, "val")


def _by(parent: Element | None, tag: str, key: str) -> dict[str, Element]:
    return {} if parent is None else {attribute(child, key): child for child in parent.iterfind(f"{{*}}{tag}")}


class Styles:
    def __init__(self, root: Element | None) -> None:
        self.by_id = _by(root, "style", "styleId")

    def inherited(self, paragraph: Element, path: str) -> str:
        return next(filter(None, (value(element, path) for element in self._lineage(paragraph))), "")

    def heading_level(self, paragraph: Element) -> int:
        """0 for what is no heading. Word stores its own styles' names in English, whatever its language."""
        if (outline := self.inherited(paragraph, "pPr/outlineLvl")).isdecimal():
            return 0 if int(outline) > 8 else min(int(outline) + 1, 6)
        named = re.fullmatch("title|heading ([1-6])", self.inherited(paragraph, "name").lower())
        return int(named[1] or 1) if named else 0

    def _lineage(self, paragraph: Element) -> Iterator[Element]:
        yield paragraph
        style = self.by_id.get(value(paragraph, "pPr/pStyle"))
        for _ in range(MAX_INHERITANCE):
            if style is None:
                return
            yield style
            style = self.by_id.get(value(style, "basedOn"))


class Numbering:
    """Lists that share a definition count on together, unless one of them says where it starts."""

    def __init__(self, root: Element | None, styles: Styles) -> None:
        self._lists, self._definitions = _by(root, "num", "numId"), _by(root, "abstractNum", "abstractNumId")
        self._styles = styles
        self._counts: dict[str, dict[str, int]] = defaultdict(dict)
        self._restarted: set[tuple[str, str]] = set()

    def label(self, paragraph: Element) -> str:
        """Ask once for each paragraph, in order."""
        list_id = self._styles.inherited(paragraph, "pPr/numPr/numId")
        if (listed := self._lists.get(list_id)) is None:
            return ""
        definition = value(listed, "abstractNumId")
        if style := value(self._definitions.get(definition), "numStyleLink"):
            linked = value(self._styles.by_id.get(style), "pPr/numPr/numId")
            definition = value(self._lists.get(linked), "abstractNumId")
        overrides = _by(listed, "lvlOverride", "ilvl")
        levels = _by(self._definitions.get(definition), "lvl", "ilvl")
        levels |= {at: level for override in overrides.values() for at, level in _by(override, "lvl", "ilvl").items()}
        at = self._styles.inherited(paragraph, "pPr/numPr/ilvl") or "0"
        if at not in levels:
            return ""

        def start(at: str) -> int:
            text = value(overrides.get(at), "startOverride") or value(levels.get(at), "start")
            return int(text) if text.isdecimal() else 0

        counts = self._counts[definition]
        if value(overrides.get(at), "startOverride") and (list_id, at) not in self._restarted:
            self._restarted.add((list_id, at))
            counts.pop(at, None)
        counts[at] = counts.get(at, start(at) - 1) + 1
        for deeper in [other for other in counts if other > at]:
            del counts[deeper]
        if value(levels[at], "numFmt") == "bullet":
            return "-"

        def number(found: re.Match[str]) -> str:
            of = str(int(found[1]) - 1)
            form = "decimal" if levels[at].find("{*}isLgl") is not None else value(levels.get(of), "numFmt")
            return _spelt(counts.setdefault(of, start(of)), form)

        return re.sub("%([1-9])", number, value(levels[at], "lvlText"))


def _spelt(number: int, form: str) -> str:
    """Forms other than letters and Roman numerals give digits."""
    text = ""
    if form.endswith("Letter") and 0 < number < 1000:
        text = chr(ord("a") + (number - 1) % 26) * ((number - 1) // 26 + 1)
    elif form.endswith("Roman") and number < 4000:
        for letters, worth in _ROMAN.items():
            text, number = text + letters * (number // worth), number % worth
    elif form != "none":
        text = f"{number:02}" if form == "decimalZero" else str(number)
    return text.upper() if form.startswith("upper") else text
