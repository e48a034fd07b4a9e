"""A reply's parts as the two texts that a completion has: its content, and its reasoning."""

from collections.abc import Iterable

from agents import Data, File, Image, Part, Text, Thought, Update


class Deltas:
    """Text goes on across a thought, and a thought across text. After any other part, a paragraph begins."""

    def __init__(self) -> None:
        self._begun: set[str] = set()
        self._open: set[str] = set()

    def of(self, update: Update) -> dict[str, str] | None:
        if not isinstance(update, Part):
            return None
        field = "reasoning_content" if isinstance(update, Thought) else "content"
        goes_on = isinstance(update, Text | Thought)
        if not goes_on:
            self._open.clear()
        if not (text := _written(update)):
            return None
        gap = "\n\n" if field in self._begun - self._open else ""
        self._begun.add(field)
        if goes_on:
            self._open.add(field)
        return {field: gap + text}


def joined(parts: Iterable[Part], field: str) -> str:
    return "".join([delta.get(field, "") for delta in filter(None, map(Deltas().of, parts))])


def _written(part: Part) -> str:
    """A completion has only text, so an image or a file goes as a Markdown link."""
    if isinstance(part, Image | File):
        name = "".join(letter for letter in part.name if letter.isprintable() and letter not in "[]\\")
        return f"![{name}]({part.uri})" if isinstance(part, Image) else f"[{name}]({part.uri})"
    return part.text if isinstance(part, Text | Thought | Data) else ""
