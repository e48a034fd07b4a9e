"""An upload, which is stored in slices and read as whole files."""

import io
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import groupby
from typing import IO, Any
from uuid import uuid4

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import IntegrityError, transaction
from django.db.models import F
from django.utils import timezone

from chatapp import postgres
from chatapp.conversations.models import discard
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
        postgres.release()
        piece.file.save(uuid4().hex, ContentFile(new), False)
        try:
            with transaction.atomic():
                piece.save()
                Import.objects.filter(pk=job.pk).update(bytes_left=F("bytes_left") - len(new), heard_at=timezone.now())
        except IntegrityError:  # It was sent twice at once, or the upload has been given up.
            discard(piece.file)
    return True


def files(job: Import) -> Iterator[Member]:
    for _, group in groupby(job.slices.order_by("number", "start").iterator(), lambda piece: piece.number):
        slices = list(group)
        places = [(piece.start, str(piece.file.name)) for piece in slices]
        yield Member(slices[0].name, slices[-1].end, partial(_open, places, slices[-1].end))


def _open(places: list[tuple[int, str]], size: int) -> IO[bytes]:
    return io.BufferedReader(_Joined(places, size))


class _Joined(io.RawIOBase):
    def __init__(self, places: list[tuple[int, str]], size: int) -> None:
        self._places, self._size, self._at = places, size, 0
        self._content = lru_cache(3)(_read)  # A zip is read in turns, at its conversations and at their images.

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = max((0, self._at, self._size)[whence] + offset, 0)
        return self._at

    def readinto(self, buffer: Any) -> int:
        start, name = self._places[bisect_right(self._places, self._at, key=lambda place: place[0]) - 1]
        data = memoryview(self._content(name))[self._at - start :][: len(buffer)]
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)


def _read(name: str) -> bytes:
    with default_storage.open(name) as file:
        return bytes(file.read())
