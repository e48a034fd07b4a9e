"""A reply while it streams: its HTML, and the smallest change from one state of it to the next."""

import asyncio
from bisect import bisect_left
from collections.abc import Callable

import msgspec

from agents import Message, Part, Text, Thought
from chatapp.rendering import markdown, parts
from chatapp.rendering.cards import with_cards
from chatapp.rendering.parts import Blocks


class Patch(msgspec.Struct, omit_defaults=True):
    """From `block` on, the part's blocks become `html`.

    With `drop`, the first of them is only an ending: it replaces that many UTF-16 units at the end of the part's
    last block. With `shell`, the part is new, or has changed its kind.
    """

    part: int
    block: int
    html: list[str]
    drop: int | None = None
    shell: str | None = None


def so_far(message: Message) -> list[Blocks]:
    """The blocks of each part, as a page has them that has followed every patch up to this message."""
    return [parts.blocks(part, markdown.Growing().render) for part in with_cards(message)]


class LiveView:
    """What the followers of one reply have been sent."""

    def __init__(self) -> None:
        self._shown: list[tuple[Part, Blocks]] = []
        self._growing: dict[int, tuple[str, markdown.Growing]] = {}

    def __len__(self) -> int:
        """How many parts the page now has."""
        return len(self._shown)

    async def advance(self, message: Message) -> list[Patch]:
        now = with_cards(message)
        changed = self._changed(now)
        quick = all(isinstance(p, Text | Thought) and self._renderer(i, p.text).is_quick(p.text) for i, p in changed)
        del self._shown[len(now) :]
        return await _soon(quick, lambda: [self._show(i, part, self._blocks(i, part)) for i, part in changed])

    async def finish(self, message: Message) -> list[Patch]:
        """Some Markdown, such as a link's definition, can only be read once the text is whole."""
        now = with_cards(message)
        quick = all(isinstance(p, Text | Thought) and markdown.is_quick_whole(p.text) for p in now)
        del self._shown[len(now) :]
        return await _soon(quick, lambda: [self._show(i, p, parts.finished(p, message)) for i, p in enumerate(now)])

    def _blocks(self, index: int, part: Part) -> Blocks:
        if isinstance(part, Text | Thought):
            return parts.blocks(part, self._renderer(index, part.text).render)
        return parts.blocks(part)

    def _renderer(self, index: int, text: str) -> markdown.Growing:
        """A part's text only grows, unless another part has taken its place."""
        before, renderer = self._growing.get(index) or ("", markdown.Growing())
        if not text.startswith(before):
            renderer = markdown.Growing()
        self._growing[index] = (text, renderer)
        return renderer

    def _changed(self, now: list[Part]) -> list[tuple[int, Part]]:
        shown = self._shown
        return [(i, part) for i, part in enumerate(now) if i >= len(shown) or shown[i][0] != part]

    def _show(self, index: int, part: Part, blocks: Blocks) -> Patch:
        before = self._shown[index] if index < len(self._shown) else None
        self._shown[index : index + 1] = [(part, blocks)]
        if before is None or type(before[0]) is not type(part):
            return Patch(index, 0, list(blocks), shell=parts.shell(parts.kind(part)))
        return _difference(index, before[1], blocks)


async def _soon(quick: bool, render: Callable[[], list[Patch]]) -> list[Patch]:
    """A thread hop costs more than rendering a paragraph, but highlighting code would stall the event loop."""
    return render() if quick else await asyncio.to_thread(render)


def _difference(part: int, old: Blocks, new: Blocks) -> Patch:
    # The last block is always sent, if only as an empty ending, because the page keeps it for the next patch.
    last = max(min(len(old), len(new)) - 1, 0)
    first = next((i for i in range(last) if old[i] != new[i]), last)
    if not new or first != len(old) - 1:
        return Patch(part, first, list(new[first:]))
    kept = common_start(old[first], new[first])
    drop = len(old[first][kept:].encode("utf-16-le")) // 2
    return Patch(part, first, [new[first][kept:], *new[first + 1 :]], drop)


def common_start(old: str, new: str) -> int:
    """How many characters the two share at their start."""
    return bisect_left(range(1, len(old) + 1), True, key=lambda length: not new.startswith(old[:length]))
