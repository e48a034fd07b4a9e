import math
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chatapp.documents import keywords
from chatapp.knowledge.ranking import Segment, best

TEXTS = st.lists(st.sampled_from(["red", "green", "blue", "grey", "pink"]), max_size=6)


def bm25(texts, query):
    mean = sum(map(len, texts)) / len(texts) or 1

    def weight(word, text):
        holders, count = sum(word in other for other in texts), text.count(word)
        rarity = math.log(1 + (len(texts) - holders + 0.5) / (holders + 0.5))
        return rarity * count / (count + 1.2 * (0.25 + 0.75 * len(text) / mean))

    return [sum(weight(word, text) for word in set(query)) for text in texts]


@given(st.lists(TEXTS, min_size=2, max_size=12), TEXTS, st.integers(1, 11), st.integers(1, 15))
def test_keyword_search_is_bm25_however_the_passages_are_divided(texts, query, cut, count):
    packed = [keywords.of(" ".join(text)) for text in texts]
    segments = [Segment(some) for some in (packed[:cut], packed[cut:]) if some]
    scores = bm25(texts, query)
    found = [scores[row] for row in best(segments, keywords.of(" ".join(query)), b"", count)]
    assert found == pytest.approx(sorted(filter(None, scores), reverse=True)[:count], rel=1e-4)


def test_words_match_across_endings_accents_and_scripts_without_spaces():
    segment = Segment([keywords.of(text) for text in ("He was running", "Ünïcödé", "私は東京に住む", "Other")])
    assert [best([segment], keywords.of(query), b"", 5) for query in ("runs", "unicode", "東京は?")] == [[0], [1], [2]]


def test_joined_search_finds_by_either_and_prefers_both():
    near, far = struct.pack("<2e", 1, 0), struct.pack("<2e", 0, 1)
    passages = [("other", far), ("cat", far), ("other", near), ("cat", near), ("cat food", b"")]
    segment = Segment([keywords.of(text) for text, _ in passages], [vector for _, vector in passages])
    first, *others = best([segment], keywords.of("cat"), near, 9)
    assert (first, set(others)) == (3, {1, 2, 4})
    assert best([segment], b"", struct.pack("<3e", 1, 0, 0), 9) == []
