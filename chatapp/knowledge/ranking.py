"""Search by keywords (BM25), by vectors, and by both. It is all numpy, and so the same on every database.

Import this in a thread, and only when it is needed: numpy is slow to load.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

SATURATION, LENGTH_WEIGHT = 1.2, 0.75  # BM25's usual k1 and b.

Scores = NDArray[np.float32]


class Segment:
    """Some passages, indexed once and never changed. Each is given as its keywords, and its vector or no bytes."""

    def __init__(self, keywords: Sequence[bytes], vectors: Sequence[bytes] = ()) -> None:
        self.lengths = np.fromiter(map(len, keywords), np.int64, len(keywords)) // 4
        words = np.frombuffer(b"".join(keywords), "<u4").astype(np.uint64)
        rows = np.repeat(np.arange(len(keywords), dtype=np.uint64), self.lengths)
        pairs, counts = np.unique(words << np.uint64(32) | rows, return_counts=True)
        self._words, starts = np.unique((pairs >> np.uint64(32)).astype(np.uint32), return_index=True)
        self._starts = np.append(starts, len(pairs))
        self._rows = pairs.astype(np.min_scalar_type(len(keywords)))
        self._counts = counts.astype(np.uint16)
        size = max(map(len, vectors), default=0)
        self.has_vector = np.array([0 < len(vector) == size for vector in vectors] or [False] * len(keywords))
        packed = b"".join([vector if len(vector) == size else bytes(size) for vector in vectors])
        self._vectors = np.frombuffer(packed, "<f2").astype(np.float32).reshape(len(keywords), size // 2)

    def __len__(self) -> int:
        return len(self.lengths)

    def postings(self, words: NDArray[np.uint32]) -> list[slice]:
        """For each word, where to find the passages that have it."""
        first, last = (self._starts[np.searchsorted(self._words, words, side)] for side in ("left", "right"))
        return list(map(slice, first.tolist(), last.tolist(), strict=True))

    def by_keywords(self, postings: list[slice], rarity: NDArray[np.float64], mean_length: float) -> Scores:
        rows, counts = (np.concatenate([column[span] for span in postings]) for column in (self._rows, self._counts))
        damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * self.lengths / mean_length)
        weights = np.repeat(rarity, [span.stop - span.start for span in postings]) * counts / (counts + damping[rows])
        return np.bincount(rows, weights, len(self)).astype(np.float32)

    def by_meaning(self, vector: Scores) -> Scores:
        return self._vectors @ vector if self._vectors.shape[1] == len(vector) else np.zeros(len(self), np.float32)


def best(segments: Sequence[Segment], keywords: bytes, vector: bytes, count: int) -> list[int]:
    """The positions of the best passages, counted through all segments. Either kind of query may be empty.

    Each kind of score is divided by its best, so that one passage that stands out in either still does in their sum.
    """
    if not (total := sum(map(len, segments))):
        return []
    scores = _scaled(_by_keywords(segments, keywords, total)) if keywords else np.zeros(total, np.float32)
    if vector:
        query = np.frombuffer(vector, "<f2").astype(np.float32)
        likeness = np.concatenate([segment.by_meaning(query) for segment in segments])
        has_vector = np.concatenate([segment.has_vector for segment in segments])
        scores = scores + np.where(has_vector, _scaled(likeness), scores)  # Without one, its words count twice.
    found = np.argpartition(-scores, count)[:count] if count < total else np.arange(total)
    return [row for row in found[np.lexsort((found, -scores[found]))].tolist() if scores[row] > 0]


def _by_keywords(segments: Sequence[Segment], keywords: bytes, total: int) -> Scores:
    words = np.unique(np.frombuffer(keywords, "<u4"))
    postings = [segment.postings(words) for segment in segments]
    holders = np.array([[span.stop - span.start for span in spans] for spans in postings]).sum(axis=0)
    rarity = np.log1p((total - holders + 0.5) / (holders + 0.5))
    mean_length = sum(int(segment.lengths.sum()) for segment in segments) / total or 1
    return np.concatenate(
        [s.by_keywords(spans, rarity, mean_length) for s, spans in zip(segments, postings, strict=True)]
    )


def _scaled(scores: Scores) -> Scores:
    """Up to 1. Some models find all texts fairly alike, so what counts is how far a score is above the lowest."""
    known = scores != 0
    if not known.any():
        return scores
    floor = float(scores[known].min()) * 0.999 if known.all() else 0.0
    return np.asarray(np.maximum(scores - floor, 0) / max(float(scores.max()) - floor, 1e-9), np.float32)
