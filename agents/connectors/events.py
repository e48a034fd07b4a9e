"""The payloads in a streamed body: server-sent events, or lines of JSON."""

import json
from typing import cast

import msgspec

from agents.connectors.failures import excerpt
from agents.errors import BackendError, Cause
from agents.nesting import shallow

MAX_EVENT_BYTES = 32 * 1024 * 1024

_IGNORED = (b":", b"event:", b"id:", b"retry:")
_KEEP_ALIVE = (b"", b"ping", b"keep-alive", b"null")
_BOM = b"\xef\xbb\xbf"


class Events:
    """Splits a body that may be cut anywhere.

    Not every server follows an event with a blank line, so a payload goes out as soon as it looks whole. A server may
    also ignore that a stream was asked for, so whatever is not an event comes last, as one payload.
    """

    def __init__(self) -> None:
        self._line = bytearray()
        self._begun = bytearray()
        """An event whose JSON takes several `data:` lines."""
        self._other = bytearray()

    def feed(self, data: bytes) -> list[bytes]:
        if len(self._line) + len(self._begun) + len(self._other) > MAX_EVENT_BYTES:
            raise BackendError(Cause.UNREADABLE, f"One event is larger than {MAX_EVENT_BYTES >> 20} MB.")
        *lines, rest = data.split(b"\n")
        if lines and self._line:
            lines[0] = bytes(self._line) + lines[0]
            self._line.clear()
        self._line += rest
        payloads = []
        for line in lines:
            if line.startswith(b"data:") or (line := line.removeprefix(_BOM).rstrip()).startswith(b"data:"):
                payload = line[5:].strip()
                if self._begun or (payload[-1:] != b"}" and payload[:1] == b"{"):
                    self._begun += payload
                elif payload[:1] == b"{" or payload not in _KEEP_ALIVE:
                    payloads.append(payload)
            elif not line:
                if self._begun:
                    payloads.append(bytes(self._begun))
                    self._begun.clear()
            elif line[:1] == b"{" and line[-1:] == b"}" and not self._other:
                payloads.append(line)
            elif not line.startswith(_IGNORED):
                self._other += line
        return payloads

    def close(self) -> list[bytes]:
        payloads = self.feed(b"\n\n")
        return [*payloads, other] if (other := bytes(self._other).strip()) else payloads


def parse[T](payload: bytes, decoder: msgspec.json.Decoder[T]) -> T:
    try:
        return decoder.decode(shallow(payload))
    except ValueError:
        try:  # msgspec refuses half of a surrogate pair, which a chunk may well end with.
            return cast(T, msgspec.convert(json.loads(shallow(payload)), decoder.type, strict=False))
        except ValueError:
            cut_short = payload.startswith(b"{") and not payload.endswith(b"}")
            cause = Cause.DROPPED if cut_short else Cause.UNREADABLE
            raise BackendError(cause, excerpt(payload.decode(errors="replace"))) from None
