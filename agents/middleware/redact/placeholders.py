"""A request with placeholders for its private values, and the way back from them."""

import json
import re
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

from agents.middleware.redact.requests import rewritten
from agents.pipeline import Request

if TYPE_CHECKING:
    from agents.middleware.redact.search import Search

_PLACEHOLDER = re.compile(r"\[([A-Z]{3,7})\\?_(\d{1,7})\]")  # In Markdown, some models escape the underscore.
_BEGUN = re.compile(r"\[(?:[A-Z]{0,7}|[A-Z]{3,7}\\?(?:_\d{0,7})?)\Z")
_ESCAPE = re.compile(r"\\u((?![dD][89a-fA-F])[0-9a-fA-F]{4})")  # Some writers of JSON escape é, < and even +.
_ADVICE = (
    "Private values have been replaced by placeholders in square brackets. Write a placeholder exactly as it stands"
    " wherever you need its value, in answers and in tool calls: the value is filled in afterwards."
)


class Placeholders:
    """Numbered as they first appear, so that the start of a conversation reads the same on each turn."""

    def __init__(self) -> None:
        self.restored: set[str] = set()
        self._names: dict[str, str] = {}
        self.values: dict[str, str] = {}
        self._counts = Counter[str]()

    def __bool__(self) -> bool:
        return bool(self.values)

    def hide(self, request: Request, search: Search, known: dict[str, str]) -> Request:
        unescaped: dict[str, str] = {}

        def note(text: str) -> str:
            unescaped[text] = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
            return text

        rewritten(request, note)
        found = search(unescaped.values(), known)
        # What only looks like a placeholder has to come back as it was typed.
        typed = {_name(match) for text in found for match in _PLACEHOLDER.finditer(text)}

        def hidden(text: str) -> str:
            plain, pieces, position = unescaped[text], [], 0
            # Each escape before a find moves it by five characters.
            escapes = [escape.start() - 5 * index for index, escape in enumerate(_ESCAPE.finditer(text))]
            for start, end, kind, _ in found[plain]:
                before = text[position : start + 5 * bisect_left(escapes, start)]
                pieces += [before, self._name_for(plain[start:end], kind, typed)]
                position = end + 5 * bisect_left(escapes, end)
            return "".join([*pieces, text[position:]])

        if not any(found.values()):
            return request
        # Signed reasoning cannot be rewritten. That of earlier turns may hold a value, or count placeholders otherwise.
        messages = tuple(m if m.id == request.reply.id else m.unsigned() for m in request.messages)
        return rewritten(request.replace(messages=messages), hidden).instruct(_ADVICE)

    def restore(self, text: str, *, in_json: bool = False) -> str:
        def value_of(match: re.Match[str]) -> str:
            if (value := self.values.get(_name(match))) is None:
                return match[0]
            self.restored.add(value)
            return json.dumps(value, ensure_ascii=False)[1:-1] if in_json else value

        return _PLACEHOLDER.sub(value_of, text)

    def _name_for(self, value: str, kind: str, typed: set[str]) -> str:
        while value not in self._names:
            self._counts[kind] += 1
            if (name := f"[{kind}_{self._counts[kind]}]") not in typed:
                self._names[value], self.values[name] = name, value
        return self._names[value]


@dataclass
class RestoringSieve:
    placeholders: Placeholders
    in_json: bool
    _held: str = ""

    async def feed(self, text: str, *, last: bool = False) -> str:
        text = self._held + text
        end = begun.start() if not last and (begun := _BEGUN.search(text)) else len(text)
        self._held = text[end:]
        return self.placeholders.restore(text[:end], in_json=self.in_json)


def _name(match: re.Match[str]) -> str:
    return f"[{match[1]}_{match[2]}]"
