"""Choosing the next token."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

DEFAULT_TEMPERATURE = 0.2
CANDIDATES = 40

# Tiny models fall into loops. A token is penalised for each earlier time that it followed the same few tokens,
# which breaks a loop on its second or third round and leaves common words, and the odd repeated phrase, alone.
ECHO_TOKENS = 4
ECHO_PENALTY = 1.5

_random = np.random.default_rng()


def sample(logits: NDArray[np.float32], written: Sequence[int], temperature: float | None) -> int:
    scores = logits.astype(np.float64)
    np.subtract.at(scores, _echoes(written), ECHO_PENALTY)
    best = np.argpartition(scores, -CANDIDATES)[-CANDIDATES:]
    # The largest score after adding Gumbel noise is a draw from the softmax, and needs no special case for zero.
    noise = _random.gumbel(scale=DEFAULT_TEMPERATURE if temperature is None else temperature, size=CANDIDATES)
    return int(best[np.argmax(scores[best] + noise)])


def _echoes(written: Sequence[int]) -> list[int]:
    """The tokens that came next wherever the reply's last few tokens occurred before."""
    tail = written[-ECHO_TOKENS:]
    return [written[end] for end in range(ECHO_TOKENS, len(written)) if written[end - ECHO_TOKENS : end] == tail]
