"""The payloads in a body of server-sent events."""

from agents.errors import BackendError, Cause

MAX_EVENT_BYTES = 32 * 1024 * 1024

_IGNORED = (b":", b"event:", b"id:", b"retry:")


class Events:
    """Splits a body, cut anywhere, into the payloads of its `data:` lines.

    Model services put each payload on one line, and not all of them follow it with a blank one. A server may also
    ignore that a stream was asked for, so whatever is not an event comes last, as one payload.
    """

    def __init__(self) -> None:
        self._line = bytearray()
        self._other = bytearray()

    def feed(self, data: bytes) -> list[bytes]:
        if len(self._line) + len(self._other) > MAX_EVENT_BYTES:
            raise BackendError(Cause.UNREADABLE, f"One event is larger than {MAX_EVENT_BYTES >> 20} MB.")
        *lines, rest = data.split(b"\n")
        if lines and self._line:
            lines[0] = bytes(self._line) + lines[0]
            self._line.clear()
        self._line += rest
        payloads = []
        for line in lines:
            if line.startswith(b"data:"):
                if payload := line[5:].strip():
                    payloads.append(payload)
            elif line and not line.startswith(_IGNORED):
                self._other += line
        return payloads

    def close(self) -> list[bytes]:
        payloads = self.feed(b"\n")
        return [*payloads, other] if (other := bytes(self._other).strip()) else payloads
