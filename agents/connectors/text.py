"""Repairs to the text that models stream."""

import re

from agents.parts import Text, Thought, Update
from agents.updates import WasThought

_OPEN, _CLOSE = "<think>", "</think>"
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class Characters:
    """Joins the halves of an emoji that was cut between two chunks, and drops NUL, which no database wants."""

    def __init__(self) -> None:
        self._half = ""

    def feed(self, text: str) -> str:
        if not self._half and not _UNSTORABLE.search(text):
            return text
        text, self._half = self._half + text.replace("\0", ""), ""
        if "\ud800" <= text[-1:] <= "\udbff":
            text, self._half = text[:-1], text[-1]
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def storable(text: str) -> str:
    return Characters().feed(text)


class ThinkTags:
    """Tells thought from answer in text such as `<think>…</think>…`, wherever it is cut.

    Some chat templates open the tag themselves, so that only `</think>` arrives. A model may also just be talking
    about these tags, so an opening one counts only at the very start, and a lone closing one only outside code,
    where no opening one was mentioned, and once an answer follows it.
    """

    def __init__(self) -> None:
        self._read = self._start
        self._held = ""
        self._said: list[str] = []

    def feed(self, text: str) -> list[Update]:
        text, self._held = self._held + text, ""
        return self._read(text)

    def close(self) -> list[Update]:
        """Stop looking for tags, and give what was held back because it might have begun one."""
        kind = Thought if self._read == self._thinking else Text
        held, self._held, self._read = self._held, "", self._answer
        return [kind(held)] if held else []

    def close_at_call(self) -> list[Update]:
        """A call is an answer too."""
        if self._read != self._at_lone_tag:
            return self.close()
        self._held, self._read = "", self._answer
        return [WasThought()]

    def _start(self, text: str) -> list[Update]:
        begun = text.lstrip()
        if begun.startswith(_OPEN):
            self._read = self._thinking
            return self._read(begun.removeprefix(_OPEN))
        if _OPEN.startswith(begun):
            self._held = text
            return []
        self._read = self._undecided
        return self._read(text)

    def _thinking(self, text: str) -> list[Update]:
        thought, closed, rest = text.partition(_CLOSE)
        if not closed:
            return [Thought(self._without_begun_tag(text))]
        self._read = self._after_thought
        return [Thought(thought), *self._read(rest)]

    def _undecided(self, text: str) -> list[Update]:
        if "<" not in text:
            self._said.append(text)
            return [Text(text)]
        before, closed, rest = text.partition(_CLOSE)
        self._said.append(before if closed else self._without_begun_tag(text))
        if not closed:
            return [Text(self._said[-1])]
        said = "".join(self._said)
        if _OPEN in said or said.count("`") % 2 or said.endswith(("'", '"', " ")):
            self._read = self._answer
            return [Text(text)]
        self._read = self._at_lone_tag
        return [Text(before), *self._read(closed + rest)]

    def _at_lone_tag(self, text: str) -> list[Update]:
        if not (rest := text.removeprefix(_CLOSE)).strip():
            self._held = text
            return []
        self._read = self._after_thought
        return [WasThought(), *self._read(rest)]

    def _after_thought(self, text: str) -> list[Update]:
        if text := text.lstrip("\n"):
            self._read = self._answer
        return [Text(text)]

    def _answer(self, text: str) -> list[Update]:
        return [Text(text)]

    def _without_begun_tag(self, text: str) -> str:
        start = text.rfind("<")
        if start < 0 or not _CLOSE.startswith(text[start:]):
            return text
        self._held = text[start:]
        return text[:start]
