"""A request with placeholders for its private values, and the way back from them."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from msgspec.structs import replace

from agents import arguments
from agents.parts import Data, Image, Part, Text, Thought, ToolCall, ToolResult
from agents.pipeline import Request

if TYPE_CHECKING:
    from agents.redaction.search import Search

Change = Callable[[str], str]

_PLACEHOLDER = re.compile(r"\[([A-Z]{3,7})\\?_(\d{1,7})\]")  # In Markdown, some models escape the underscore.
_BEGUN = re.compile(r"\[(?:[A-Z]{0,7}|[A-Z]{3,7}\\?(?:_\d{0,7})?)\Z")
_ADVICE = (
    "Private values have been replaced by placeholders in square brackets. Write a placeholder exactly as it stands"
    " wherever you need its value, in answers and in tool calls: the value is filled in afterwards."
)


class Placeholders:
    """Numbered as they first appear, so that the start of a conversation reads the same on each turn."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        self._values: dict[str, str] = {}
        self._counts = Counter[str]()

    def __bool__(self) -> bool:
        return bool(self._values)

    def hide(self, request: Request, search: "Search") -> Request:
        texts: list[str] = []

        def note(text: str) -> str:
            texts.append(text)
            return text

        _rewritten(request, note)
        found = search(texts)
        # What only looks like a placeholder has to come back as it was typed.
        typed = {_name(match) for text in found for match in _PLACEHOLDER.finditer(text)}

        def hidden(text: str) -> str:
            pieces, position = [], 0
            for start, end, kind, _ in found[text]:
                pieces += [text[position:start], self._name_for(text[start:end], kind, typed)]
                position = end
            return "".join([*pieces, text[position:]])

        return _rewritten(request, hidden).instruct(_ADVICE) if any(found.values()) else request

    def restore(self, text: str) -> str:
        return _PLACEHOLDER.sub(lambda match: self._values.get(_name(match), match[0]), text)

    def _name_for(self, value: str, kind: str, typed: set[str]) -> str:
        while value not in self._names:
            self._counts[kind] += 1
            if (name := f"[{kind}_{self._counts[kind]}]") not in typed:
                self._names[value], self._values[name] = name, value
        return self._names[value]


@dataclass
class RestoringSieve:
    placeholders: Placeholders
    _held: str = ""

    async def feed(self, text: str, *, last: bool = False) -> str:
        text = self._held + text
        end = begun.start() if not last and (begun := _BEGUN.search(text)) else len(text)
        self._held = text[end:]
        return self.placeholders.restore(text[:end])


def _name(match: re.Match[str]) -> str:
    return f"[{match[1]}_{match[2]}]"


def _rewritten(request: Request, change: Change) -> Request:
    """Every text that a model would read, in the order in which it would."""
    return request.replace(
        instructions=change(request.instructions),
        tools=tuple(replace(tool, description=change(tool.description)) for tool in request.tools),
        messages=tuple(
            replace(message, parts=tuple(_part(part, change) for part in message.parts)) for message in request.messages
        ),
    )


def _part(part: Part, change: Change) -> Part:
    match part:
        case Text(text) | Thought(text) | Data(text):
            return replace(part, text=change(text))
        case ToolCall():
            return replace(part, arguments=arguments.rewrite(part.arguments, change))
        case ToolResult():
            images = tuple(replace(image, name=change(image.name)) for image in part.images)
            return replace(part, text=change(part.text), images=images)
        case Image():
            return replace(part, name=change(part.name))
    return part
