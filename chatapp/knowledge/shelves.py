"""Each collection's index, in this process's memory. It follows the database, and holds no text."""

import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from django.db.models import Count, Max, QuerySet, Sum

from agents import Citation
from chatapp.catalog.models import Collection, Search
from chatapp.documents import keywords
from chatapp.knowledge.citations import cited
from chatapp.knowledge.models import Batch

if TYPE_CHECKING:
    from chatapp.knowledge.ranking import Segment

SEGMENT_PASSAGES = 16_000
"""A change to a document costs the segments that it is in. More of them would slow every search."""
BATCHES_PER_READ = 100
IDLE_SECONDS = 3600


@dataclass(frozen=True)
class Stretch:
    segment: Segment
    places: list[tuple[int, int]]
    """The batch of each passage, and its position there."""
    batches: frozenset[int]


@dataclass
class Shelf:
    version: object = None
    stretches: list[Stretch] = field(default_factory=list)
    used_at: float = 0
    loading: threading.Lock = field(default_factory=threading.Lock)


_shelves: dict[tuple[int, str], Shelf] = {}


def search(collection: Collection, query: str, vector: bytes, count: int) -> list[Citation]:
    """The best passages for a text and its vector, which may be empty. It blocks."""
    from chatapp.knowledge.ranking import best

    stretches = _current(collection)
    segments = [stretch.segment for stretch in stretches]
    by_meaning_only = vector and collection.search == Search.VECTOR and all(it.has_vector.all() for it in segments)
    rows = best(segments, b"" if by_meaning_only else keywords.of(query), vector, 2 * count)
    places = [_place(stretches, row) for row in rows]
    batches = _live(collection).select_related("document").in_bulk({batch for batch, _at in places})
    found: dict[str, Citation] = {}
    for batch, at in ((batches[pk], at) for pk, at in places if pk in batches):
        passage, document = Batch.unpack(batch.packed)[at][0], batch.document
        citation = cited(passage, document.name, document.get_absolute_url())
        found.setdefault(passage.text, citation)  # A copy in another file would only take another passage's place.
    return list(found.values())[:count]


def forget_idle() -> None:
    for key, shelf in list(_shelves.items()):
        if shelf.used_at < time.monotonic() - IDLE_SECONDS:
            del _shelves[key]


def _live(collection: Collection) -> QuerySet[Batch]:
    return Batch.objects.filter(collection=collection, is_live=True)


def _place(stretches: list[Stretch], row: int) -> tuple[int, int]:
    for stretch in stretches:
        if row < len(stretch.places):
            break
        row -= len(stretch.places)
    return stretch.places[row]


def _current(collection: Collection) -> list[Stretch]:
    shelf = _shelves.setdefault((collection.pk, collection.space), Shelf())
    shelf.used_at = time.monotonic()
    with shelf.loading:
        # Live batches never change, and no id is used twice.
        if (version := _live(collection).aggregate(Count("pk"), Sum("pk"), Max("pk"))) != shelf.version:
            ids = set(_live(collection).values_list("pk", flat=True))
            kept = [it for it in shelf.stretches if len(it.places) >= SEGMENT_PASSAGES and it.batches <= ids]
            others = sorted(ids.difference(*(stretch.batches for stretch in kept)))
            shelf.stretches, shelf.version = [*kept, *_loaded(others, collection.space)], version
        return shelf.stretches


def _loaded(ids: list[int], space: str) -> Iterator[Stretch]:
    from chatapp.knowledge.ranking import Segment

    words, vectors, places = [], [], []
    for start in range(0, len(ids), BATCHES_PER_READ):
        rows = Batch.objects.filter(pk__in=ids[start : start + BATCHES_PER_READ]).order_by("pk")
        for pk, made_in, packed in rows.values_list("pk", "space", "packed"):
            for at, (passage, vector) in enumerate(Batch.unpack(packed)):
                words.append(passage.keywords)
                vectors.append(vector if made_in == space else b"")
                places.append((pk, at))
        if len(places) >= SEGMENT_PASSAGES or (places and start + BATCHES_PER_READ >= len(ids)):
            yield Stretch(Segment(words, vectors), places, frozenset(pk for pk, _at in places))
            words, vectors, places = [], [], []
