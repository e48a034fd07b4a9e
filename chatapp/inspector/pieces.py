"""Each request repeats the conversation so far, so storing requests whole would take the square of its length.

A text is cut between its messages, and the pieces are gathered into a tree of lists, each named by its digest. Where a
list ends depends on its content and not on a position, so two requests share all lists but a few, even if their
instructions differ or the window has moved.
"""

import re
from hashlib import blake2b
from uuid import UUID

from chatapp.inspector.models import Piece

_BETWEEN_MESSAGES = re.compile(r'(?<=\}),(?=\{"role":)|(?<=\}\]),(?=")')
_ENDS_A_LIST = "01"  # One digest in eight.


class Pieces:
    """The texts of one run, until they are saved."""

    def __init__(self) -> None:
        self._pieces: dict[str, tuple[bool, str]] = {}
        self._roots: set[str] = set()

    def add(self, text: str) -> str:
        """The digest by which `read` will find this text."""
        level = [self._put(False, piece) for piece in _BETWEEN_MESSAGES.split(text)]
        while len(level) > 1:
            lists: list[list[str]] = [[]]
            for digest in level:
                lists[-1].append(digest)
                if digest[-1] in _ENDS_A_LIST and len(lists[-1]) > 1:
                    lists.append([])
            level = [self._put(True, " ".join(digests)) for digests in lists if digests]
        self._roots.add(level[0])
        return level[0]

    def save(self, conversation_id: UUID) -> None:
        """Call this in a transaction: a list that is stored is taken to have all that is under it stored too."""
        stored = Piece.objects.filter(conversation=conversation_id).values_list("digest", flat=True)
        new: set[str] = set()
        level = self._roots
        while level:
            new |= (level := level - set(stored.filter(digest__in=level)))
            lists = (text for is_list, text in map(self._pieces.__getitem__, level) if is_list)
            level = {digest for text in lists for digest in text.split()} - new
        Piece.objects.bulk_create(
            Piece(conversation_id=conversation_id, digest=digest, is_list=is_list, text=text)
            for digest, (is_list, text) in self._pieces.items()
            if digest in new
        )

    def _put(self, is_list: bool, text: str) -> str:
        digest = blake2b(text.encode(), digest_size=16, person=b"list" if is_list else b"text").hexdigest()
        self._pieces[digest] = (is_list, text)
        return digest


def read(conversation_id: UUID, root: str) -> str:
    stored = Piece.objects.filter(conversation=conversation_id).values_list("digest", "is_list", "text")
    pieces: dict[str, tuple[bool, str]] = {}
    level = {root}
    while level:
        found = {digest: (is_list, text) for digest, is_list, text in stored.filter(digest__in=level)}
        pieces |= found
        level = {digest for is_list, text in found.values() if is_list for digest in text.split()} - pieces.keys()

    def join(digest: str) -> str:
        is_list, text = pieces[digest]
        return ",".join(map(join, text.split())) if is_list else text

    return join(root)
