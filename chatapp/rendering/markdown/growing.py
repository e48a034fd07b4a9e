"""Rendering a text again and again while it streams in."""

import re
from bisect import bisect_left, bisect_right
from itertools import pairwise

from .document import render
from .parser import outline

QUICK_LENGTH = 4000

# What one of these characters costs to render, counted in characters of plain prose.
_WEIGHTS = {"$": 150, "\\": 100, "|": 20, "[": 40, "\n": 20}

# After a blank line, text at the margin that is no list item begins a new block, unless it is inside a fence.
# Nothing that arrives later can change that, so the cuts do not depend on how the text was delivered.
_FRESH_START = re.compile(r"\n[ \t\r]*+\n(?=[^\s0-9*+-]|[*+-]\S|[0-9]++(?:[^.)]|[.)]\S))")


class Growing:
    """One streaming text. Each call is given all of it so far, and calls must not overlap.

    The result depends on the text alone. It is that of `render`, except that an unclosed fence has no colours and
    that a link by reference may wait for the finished text.
    """

    def __init__(self) -> None:
        self._closed: tuple[str, ...] = ()
        self._open: tuple[str, ...] = ()
        self._tail_start = 0

    def render(self, text: str) -> tuple[str, ...]:
        """The blocks of the text so far. One that has not changed is the same object as in the last call."""
        tail = text[self._tail_start :]
        cuts = [0, *_cuts(tail)]
        closed = [block for start, end in pairwise(cuts) for block in render(tail[start:end])]
        blocks = [*closed, *render(tail[cuts[-1] :], is_growing=True)]
        for index, (old, new) in enumerate(zip(self._open, blocks, strict=False)):
            if old == new:
                blocks[index] = old
        self._closed += tuple(blocks[: len(closed)])
        self._open = tuple(blocks[len(closed) :])
        self._tail_start += cuts[-1]
        return self._closed + self._open

    def is_quick(self, text: str) -> bool:
        """Whether rendering this text next will take well under a millisecond."""
        if len(text) - self._tail_start > QUICK_LENGTH:
            return False
        tail = text[self._tail_start :]
        # A fence at the very start needs another to close it. Any other may close a block, and so call for Pygments.
        if _has_fence(tail.lstrip(tail[:1])):
            return False
        markup = sum(weight * tail.count(character) for character, weight in _WEIGHTS.items() if character in tail)
        return len(tail) + markup <= QUICK_LENGTH


def is_quick_whole(text: str) -> bool:
    """The end of a text closes its last fence."""
    return Growing().is_quick(text) and not _has_fence(text)


def _cuts(text: str) -> list[int]:
    """The places before which the text renders the same whatever follows."""
    cuts = [found.end() for found in _FRESH_START.finditer(text)] if "\n" in text else []
    if not cuts or not _has_fence(text):
        return cuts
    in_code: set[int] = set()
    for event, start, end in outline(text):
        if event == {"End": "CodeBlock"}:
            in_code.update(cuts[bisect_right(cuts, start) : bisect_left(cuts, end)])
    return [cut for cut in cuts if cut not in in_code]


def _has_fence(text: str) -> bool:
    return ("`" in text and "```" in text) or ("~" in text and "~~~" in text)
