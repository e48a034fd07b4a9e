"""The conversations in a JSON file, one at a time, so that memory depends on the largest and not on the file."""

import json
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from io import BufferedReader, TextIOWrapper
from typing import IO, Any

import ijson
from django.utils.translation import gettext as _

from chatapp.transfer.limits import MAX_CONVERSATION_BYTES, UnreadableError

BUFFER = 2**20  # The parser reads a long string again for each buffer that it spans.

Events = Iterator[tuple[str, Any]]

# Half an emoji, as is left where JavaScript has cut a text. The parser would fail on it, or garble the next character.
_ESCAPE = re.compile(r"\\\\|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|(\\u[dD][89a-fA-F]..)")
_UNFINISHED = re.compile(r"(?:\\u[dD][89abAB]..)?(?:\\(?:u.{0,3})?)?\Z")


class _Source:
    """A file in any of JSON's encodings, as UTF-8."""

    def __init__(self, file: IO[bytes], on_read: Callable[[int], None]) -> None:
        self._bytes = BufferedReader(file)  # type: ignore[type-var]
        self._text = TextIOWrapper(self._bytes, json.detect_encoding(self._bytes.peek(4)), newline="")
        self._on_read = on_read
        self._held = ""
        self.since_value = 0

    def read(self, size: int) -> bytes:
        if not size:  # The parser asks so, to learn whether it will get bytes.
            return b""
        text = self._held + (more := self._text.read(size))
        while more and (cut := _before_escape(text)) == 0:
            text += (more := self._text.read(size))
        text, self._held = (text[:cut], text[cut:]) if more else (text, "")
        if "\\ud" in text or "\\uD" in text:
            text = _ESCAPE.sub(lambda escape: r"\ufffd" if escape[1] else escape[0], text)
        self.since_value += len(data := text.encode())
        if self.since_value > MAX_CONVERSATION_BYTES:
            raise OverflowError
        self._on_read(self._bytes.tell())
        return data


def _before_escape(text: str) -> int:
    """Where a piece of JSON can be cut without dividing an escape, or the two that make one character."""
    unfinished = _UNFINISHED.search(text, max(len(text) - 11, 0))
    cut = unfinished.start() if unfinished else len(text)
    return cut - (cut - len(text[:cut].rstrip("\\"))) % 2


def values(name: str, file: IO[bytes], on_read: Callable[[int], None]) -> Iterator[Any]:
    """The items of a list, bare or under the key `conversations`, or else the file's one object."""
    try:
        source = _Source(file, on_read)
        for value in _top_level(ijson.basic_parse(source, buf_size=BUFFER, multiple_values=True)):
            yield value
            source.since_value = 0
    except UnicodeError:
        raise UnreadableError(
            _("%(name)s is not JSON in UTF-8 or UTF-16. Use the file as it was exported.") % {"name": name}
        ) from None
    except ijson.JSONError as error:
        said = error.args[0]
        fault = " ".join((said.decode(errors="replace") if isinstance(said, bytes) else said).splitlines()[:2])
        message = (
            _("%(name)s is empty or cut short.") if "EOF" in fault[:40] else _("%(name)s is not valid JSON: %(fault)s")
        )
        raise UnreadableError(message % {"name": name, "fault": " ".join(fault.split())}) from None
    except OverflowError:
        message = _("%(name)s holds a conversation of more than %(size)d MB, and was read no further.")
        raise UnreadableError(message % {"name": name, "size": MAX_CONVERSATION_BYTES // 1000**2}) from None


def _top_level(events: Events) -> Iterator[Any]:
    for event, _value in events:
        if event == "start_array":
            yield from _items(events)
        elif event == "start_map":
            whole, is_wrapper = {}, False
            while (key := next(events))[0] == "map_key":
                first = next(events)
                if (key[1], first[0]) == ("conversations", "start_array"):
                    is_wrapper = True
                    yield from _items(events)
                else:
                    whole[key[1]] = _built(first, events)
            if not is_wrapper:
                yield whole


def _items(events: Events) -> Iterator[Any]:
    while (first := next(events))[0] != "end_array":
        yield _built(first, events)


def _built(first: tuple[str, Any], events: Events) -> Any:
    """`ijson.items` would name every level of a value, which takes gigabytes for a tree that is thousands deep."""
    builder, depth = ijson.ObjectBuilder(), 0
    event, value = first
    while True:
        builder.event(event, float(value) if type(value) is Decimal else value)
        if event == "start_map" or event == "start_array":
            depth += 1
        elif event == "end_map" or event == "end_array":
            depth -= 1
        if not depth:
            return builder.value
        event, value = next(events)
