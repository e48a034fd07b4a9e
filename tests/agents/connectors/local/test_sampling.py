import numpy as np
import pytest

from agents.connectors.local.sampling import sample


def logits(*favourites):
    return np.array([*favourites, *[-50] * 100], np.float32)


def test_tokens_are_drawn_in_proportion_to_their_probability():
    draws = [sample(logits(np.log(0.25), np.log(0.75)), [], temperature=1) for _ in range(4000)]
    assert np.mean(draws) == pytest.approx(0.75, abs=0.05)


def test_a_phrase_may_be_repeated_but_not_for_ever():
    phrase, eager = [2, 3, 4, 5, 0], logits(5, 0)
    assert sample(eager, phrase + phrase[:-1], temperature=0) == 0
    assert sample(eager, phrase * 5 + phrase[:-1], temperature=0) == 1
