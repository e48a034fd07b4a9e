"""Converts each file in a process of its own, a few at a time."""

from threading import BoundedSemaphore

from chatapp.decoding import check_size, gettext_noop, in_child, in_turn

from .limits import MAX_AT_ONCE, MAX_BYTES, MAX_SECONDS, MAX_SIDE
from .picture import TOO_COMPLEX, Picture

# The child's argument is this, or else the longest side that the picture may have.
DIAGRAM = "diagram"

# Translators: This follows a file's name.
_BUSY = gettext_noop("was not read, because the server is busy with other images. Try again.")
# Translators: This follows a file's name.
_FAILED = gettext_noop("could not be read. Try a screenshot or another format.")

_turns, _drawing_turns = BoundedSemaphore(MAX_AT_ONCE), BoundedSemaphore(MAX_AT_ONCE)


def normalise(data: bytes, side: int = MAX_SIDE) -> Picture:
    """The picture in a file, judged by its content alone. Raises `UnreadableError` if there is none.

    Safe to call from any thread. Blocks for up to `MAX_SECONDS` for its turn, and as long again for the work.
    """
    check_size(data, MAX_BYTES)
    with in_turn(_turns, MAX_SECONDS, busy=_BUSY):
        return _picture_from(data, str(side))


def draw(mermaid: str) -> Picture:
    """A diagram as SVG, to be shown only in an `<img>`. It does not queue behind uploads, since a page is waiting."""
    with _drawing_turns:
        return _picture_from(mermaid.encode(), DIAGRAM)


def _picture_from(data: bytes, job: str) -> Picture:
    made = in_child(__package__, job, data, MAX_SECONDS, too_complex=TOO_COMPLEX, failed=_FAILED)
    header, _, data = made.partition(b"\n")
    media_type, width, height = header.decode().split()
    return Picture(data, media_type, int(width), int(height))
