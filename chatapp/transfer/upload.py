"""An upload, which is stored in slices and read as whole files."""

import io
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from itertools import groupby
from typing import IO, Any

from django.db import IntegrityError
from django.db.models import F
from django.utils import timezone

from chatapp.transfer.bundle import Member
from chatapp.transfer.models import Import, Slice


def add(job: Import, number: int, name: str, offset: int, content: bytes) -> bool:
    """Store what is new of these bytes of a file. False if they leave a gap, or are more than was announced."""
    last = job.slices.filter(number=number).order_by("start").last()
    size = last.end if last else 0
    new = content[max(size - offset, 0) :]
    if offset > size or len(new) > job.bytes_left:
        return False
    if new or not last:
        piece = Slice(job=job, number=number, name=name, start=size, end=size + len(new))
        # Its place is taken if it was sent twice at once, and its job is gone if the upload has been given up.
        with suppress(IntegrityError), piece.storing(file=new):
            piece.save()
            Import.objects.filter(pk=job.pk).update(bytes_left=F("bytes_left") - len(new), heard_at=timezone.now())
    return True


def files(job: Import) -> Iterator[Member]:
    # A zip is read in turns, at its conversations and at their images. The files share this, as all zips stay open.
    read = lru_cache(3)(Slice.read)
    for _, group in groupby(job.slices.order_by("number", "start").iterator(), lambda piece: piece.number):
        slices = list(group)
        yield Member(slices[0].name, slices[-1].end, partial(_open, slices, read))


def _open(slices: list[Slice], read: Callable[[Slice], bytes]) -> IO[bytes]:
    return io.BufferedReader(_Joined(slices, read))


class _Joined(io.RawIOBase):
    def __init__(self, slices: list[Slice], read: Callable[[Slice], bytes]) -> None:
        self._slices, self._read, self._at = slices, read, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = max((0, self._at, self._slices[-1].end)[whence] + offset, 0)
        return self._at

    def readinto(self, buffer: Any) -> int:
        piece = self._slices[bisect_right(self._slices, self._at, key=lambda piece: piece.start) - 1]
        data = memoryview(self._read(piece))[self._at - piece.start :][: len(buffer)]
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)
