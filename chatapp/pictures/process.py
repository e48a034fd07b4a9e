"""Converts each file in a process of its own.

A thread would not do: resvg holds the GIL for as long as it draws, a thread cannot be stopped or held to a memory
limit, and a decoder that crashed in one would take the server with it.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from threading import BoundedSemaphore

from .limits import MAX_AT_ONCE, MAX_BYTES, MAX_SECONDS, MAX_SIDE
from .picture import TOO_COMPLEX, Picture, UnreadableError, gettext_noop

# The child's exit status when it writes a reason in place of a picture.
REFUSED = 65
# Its argument is this, or else the longest side that the picture may have.
DIAGRAM = "diagram"

_IMPORT_ROOT = Path(__file__).parents[2]
_turns, _drawing_turns = BoundedSemaphore(MAX_AT_ONCE), BoundedSemaphore(MAX_AT_ONCE)


def normalise(data: bytes, side: int = MAX_SIDE) -> Picture:
    """The picture in a file, judged by its content alone. Raises `UnreadableError` if there is none.

    Safe to call from any thread. Blocks for up to `MAX_SECONDS` for its turn, and as long again for the work.
    """
    if not data:
        # Translators: This follows a file's name.
        raise UnreadableError(gettext_noop("is empty."))
    if len(data) > MAX_BYTES:
        # Translators: This follows a file's name.
        raise UnreadableError(gettext_noop("is larger than %(size)s MB."), {"size": str(MAX_BYTES // 1024**2)})
    if not _turns.acquire(timeout=MAX_SECONDS):
        # Translators: This follows a file's name.
        raise UnreadableError(gettext_noop("was not read, because the server is busy with other images. Try again."))
    try:
        return _picture_from(data, str(side))
    finally:
        _turns.release()


def draw(mermaid: str) -> Picture:
    """A diagram as SVG, to be shown only in an `<img>`. It does not queue behind uploads, since a page is waiting."""
    with _drawing_turns:
        return _picture_from(mermaid.encode(), DIAGRAM)


def _run_child(data: bytes, job: str) -> subprocess.CompletedProcess[bytes]:
    # A pipe is fed 4 kB at a time, and each write would contend with the event loop for the GIL. A file takes one.
    with TemporaryFile() as upload, TemporaryDirectory() as scratch:
        upload.write(data)
        upload.seek(0)
        return subprocess.run(
            [sys.executable, "-W", "ignore", "-m", __package__, job],
            stdin=upload,
            stdout=subprocess.PIPE,
            cwd=_IMPORT_ROOT,  # `-m` imports from the current directory first.
            env=os.environ | {"TMPDIR": scratch},  # A child that is killed cannot tidy up after itself.
            timeout=MAX_SECONDS,
        )


def _picture_from(data: bytes, job: str) -> Picture:
    try:
        child = _run_child(data, job)
    except subprocess.TimeoutExpired:
        raise UnreadableError(TOO_COMPLEX) from None
    if child.returncode == REFUSED:
        raise UnreadableError(*json.loads(child.stdout))
    if child.returncode < 0:  # Native code aborts when it is denied memory.
        raise UnreadableError(TOO_COMPLEX)
    if child.returncode:  # Its traceback is on the server's standard error.
        # Translators: This follows a file's name.
        raise UnreadableError(gettext_noop("could not be read. Try a screenshot or another format."))
    header, _, data = child.stdout.partition(b"\n")
    media_type, width, height = header.decode().split()
    return Picture(data, media_type, int(width), int(height))
