"""Reads each file in a process of its own, a few at a time."""

from threading import BoundedSemaphore

from chatapp.decoding import check_size, gettext_noop, in_child, in_turn

from .reading import TOO_COMPLEX, Reading

MAX_BYTES = 50 * 1024**2
MAX_CHARACTERS = 20_000_000
MAX_SECONDS = 180
MAX_MEMORY = 2 * 1024**3
MAX_AT_ONCE = 2

# Translators: This follows a file's name.
_BUSY = gettext_noop("was not read, because the server is busy with other files. Try again.")
# Translators: This follows a file's name.
_FAILED = gettext_noop("could not be read. Save it again, or in another format.")

_turns = BoundedSemaphore(MAX_AT_ONCE)


def read(name: str, data: bytes) -> Reading:
    """Raises `UnreadableError` if there is no text. Safe to call from any thread, and blocks."""
    check_size(data, MAX_BYTES)
    with in_turn(_turns, MAX_SECONDS, busy=_BUSY):
        made = in_child(__package__, name, data, MAX_SECONDS, too_complex=TOO_COMPLEX, failed=_FAILED)
    return Reading.from_bytes(made)
