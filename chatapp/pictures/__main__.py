"""The child process: reads a file from standard input, and writes a header line and the picture, or a refusal."""

import json
import os
import sys

from .limits import MAX_DIAGRAM_CPU_SECONDS, MAX_MEMORY, MAX_SECONDS
from .picture import Picture, UnreadableError
from .process import DIAGRAM, REFUSED


def main() -> int:
    _restrain_self()
    try:
        picture = _make(sys.argv[1], sys.stdin.buffer.read())
    except UnreadableError as error:
        sys.stdout.buffer.write(json.dumps(error.args).encode())
        return REFUSED
    sys.stdout.buffer.write(f"{picture.media_type} {picture.width} {picture.height}\n".encode() + picture.data)
    return 0


def _make(job: str, data: bytes) -> Picture:
    if job == DIAGRAM:
        from .diagram import draw

        return draw(data.decode())
    from .conversion import convert

    return convert(data, int(job))


def _restrain_self() -> None:
    if sys.platform != "win32":
        import resource
        import signal

        os.nice(10)
        signal.alarm(MAX_SECONDS)  # The server may be gone by the time it should end this process.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A core dump would leave a private image on disk.
        if sys.argv[1] == DIAGRAM:
            resource.setrlimit(resource.RLIMIT_CPU, (MAX_DIAGRAM_CPU_SECONDS, MAX_DIAGRAM_CPU_SECONDS))
        if sys.platform == "linux":  # No other system applies this limit to mapped memory.
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))


if __name__ == "__main__":
    sys.exit(main())
