import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO

from django.core.management.base import CommandError


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """For a command that writes a file. A failure does not cost the one that was there before."""
    try:
        with NamedTemporaryFile(dir=path.parent, prefix=path.name, suffix=".part", delete_on_close=False) as output:
            yield output
            output.flush()
            os.fsync(output.fileno())
            output.close()  # Windows renames no open file.
            Path(output.name).replace(path)
    except OSError as error:
        raise CommandError(f"{path}: {error.strerror}.") from None
