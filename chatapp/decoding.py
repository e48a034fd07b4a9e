"""A stranger's file is decoded in a process of its own. This module has both ends.

A thread would not do: decoders hold the GIL, a thread cannot be stopped or held to a memory limit, and a decoder that
crashed in one would take the server with it.
"""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from threading import BoundedSemaphore

REFUSED = 65
"""The child's exit status when it writes a reason in place of a result."""

_IMPORT_ROOT = Path(__file__).parents[1]


def gettext_noop(text: str) -> str:
    """Marks a reason for `makemessages`, without Django, which the child would be slow to import."""
    return text


# Translators: This follows a file's name.
DAMAGED = gettext_noop("is cut short or damaged.")


class UnreadableError(Exception):
    """The file gives nothing. The message is written to follow the file's name: "is empty."."""

    def __init__(self, reason: str, values: dict[str, str] | None = None) -> None:
        super().__init__(reason, values)

    def __str__(self) -> str:
        """In the site's language. The child never asks for this: it hands the `args` to its parent."""
        from django.utils.translation import gettext

        reason, values = self.args
        return gettext(reason) % values if values else gettext(reason)


def check_size(data: bytes, most: int) -> None:
    if not data:
        # Translators: This follows a file's name.
        raise UnreadableError(gettext_noop("is empty."))
    if len(data) > most:
        # Translators: This follows a file's name.
        raise UnreadableError(gettext_noop("is larger than %(size)s MB."), {"size": str(most // 1024**2)})


@contextmanager
def in_turn(turns: BoundedSemaphore, seconds: float, *, busy: str) -> Iterator[None]:
    """Wait this long for one of the few turns that there are."""
    if not turns.acquire(timeout=seconds):
        raise UnreadableError(busy)
    try:
        yield
    finally:
        turns.release()


def in_child(package: str, argument: str, data: bytes, seconds: float, *, too_complex: str, failed: str) -> bytes:
    """What the package's `__main__` makes of the data, or an `UnreadableError`, perhaps with one of these reasons."""
    # A pipe is fed 4 kB at a time, and each write would contend with the event loop for the GIL. A file takes one.
    with TemporaryFile() as given, TemporaryFile() as made, TemporaryDirectory() as scratch:
        given.write(data)
        given.seek(0)
        try:
            status = subprocess.run(
                [sys.executable, "-W", "ignore", "-m", package, argument],
                stdin=given,
                stdout=made,
                cwd=_IMPORT_ROOT,  # `-m` imports from the current directory first.
                env=os.environ | {"TMPDIR": scratch},  # A child that is killed cannot tidy up after itself.
                timeout=seconds,
            ).returncode
        except subprocess.TimeoutExpired:
            raise UnreadableError(too_complex) from None
        made.seek(0)
        if status == REFUSED:
            raise UnreadableError(*json.load(made))
        if status:  # Native code aborts when it is denied memory. A traceback is on the server's standard error.
            raise UnreadableError(too_complex if status < 0 else failed)
        return made.read()


def as_child(decode: Callable[[str, bytes], bytes], seconds: int, memory: int, cpu_seconds: int | None = None) -> int:
    """Decode standard input to standard output, within these limits. The exit status."""
    if sys.platform != "win32":
        import resource
        import signal

        os.nice(10)
        signal.alarm(seconds)  # The server may be gone by the time it should end this process.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A core dump would leave a private file on disk.
        if cpu_seconds:
            resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds, cpu_seconds))
        if sys.platform == "linux":  # No other system applies this limit to mapped memory.
            resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    try:
        sys.stdout.buffer.write(decode(sys.argv[1], sys.stdin.buffer.read()))
    except UnreadableError as error:
        sys.stdout.buffer.write(json.dumps(error.args).encode())
        return REFUSED
    return 0
