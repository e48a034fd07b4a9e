"""Keeps the words of diagrams, such as Mermaid's, that set their labels in HTML, which resvg does not draw."""

import re
from xml.etree.ElementTree import Element, SubElement

_LINE_BREAKING_TAGS = ("}br", "}div", "}li", "}p", "}tr")
_LINE_HEIGHT = 1.3


def replace_html_labels(root: Element) -> None:
    """Turns each `foreignObject` into plain SVG text, centred in the same box."""
    # In a `switch`, the drawing brings a replacement of its own.
    replaced_already = set(root.iterfind(".//{*}switch/{*}foreignObject"))
    for label in root.findall(".//{*}foreignObject"):
        if label not in replaced_already:
            _replace(label)


def _replace(label: Element) -> None:
    lines = [line.strip() for line in _words(label).splitlines() if line.strip()]
    x = _length(label, "x") + _length(label, "width") / 2
    y = _length(label, "y") + _length(label, "height") / 2
    namespace = label.tag.removesuffix("foreignObject")
    label.tag = f"{namespace}g"
    del label[:]
    for index, line in enumerate(lines):
        offset = (index - (len(lines) - 1) / 2) * _LINE_HEIGHT
        centred = {"text-anchor": "middle", "dominant-baseline": "central", "stroke": "none"}
        SubElement(label, f"{namespace}text", centred, x=str(x), y=str(y), dy=f"{offset}em").text = line


def _words(element: Element) -> str:
    if element.tag.endswith(("}script", "}style")):
        return ""
    words = (element.text or "") + "".join(_words(child) + (child.tail or "") for child in element)
    return f"\n{words}\n" if element.tag.endswith(_LINE_BREAKING_TAGS) else words


def _length(element: Element, name: str) -> float:
    number = re.match(r"-?\d*\.?\d+", element.get(name, ""))
    return float(number[0]) if number else 0
