"""The child process: reads a file, and writes a header line and the picture."""

import sys

from chatapp.decoding import as_child

from .limits import MAX_DIAGRAM_CPU_SECONDS, MAX_MEMORY, MAX_SECONDS
from .process import DIAGRAM


def _make(job: str, data: bytes) -> bytes:
    if job == DIAGRAM:
        from .diagram import draw

        picture = draw(data.decode())
    else:
        from .conversion import convert

        picture = convert(data, int(job))
    return f"{picture.media_type} {picture.width} {picture.height}\n".encode() + picture.data


if __name__ == "__main__":
    sys.exit(as_child(_make, MAX_SECONDS, MAX_MEMORY, MAX_DIAGRAM_CPU_SECONDS if sys.argv[1] == DIAGRAM else None))
