"""What comes of a document."""

from typing import Self

import msgspec

from chatapp.decoding import gettext_noop

# Translators: This follows a file's name.
NOT_A_DOCUMENT = gettext_noop(
    "is of a kind that cannot be read. Use PDF, Word (.docx), HTML, Markdown, CSV or other text."
)
# Translators: This follows a file's name.
TOO_COMPLEX = gettext_noop("is too large or complex to read. Split it, or save it as text.")


class Passage(msgspec.Struct, frozen=True, array_like=True, gc=False):
    text: str
    page: int | None
    section: str
    keywords: bytes
    """Those of `in_context`, as `keywords.of` gives them."""

    def in_context(self, name: str) -> str:
        """What is searched. A passage often fails to name its subject, which its file or its heading does."""
        return f"{name.rpartition('.')[0] or name}: {self.section}\n{self.text}"


class Reading(msgspec.Struct, frozen=True):
    text: str
    """All of it, for a model that has the room."""
    passages: list[Passage]
    scanned_pages: list[int]
    """Pages that are pictures, in a PDF whose others have text."""

    def to_bytes(self) -> bytes:
        return msgspec.msgpack.encode(self)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return msgspec.msgpack.decode(data, type=cls)

    @property
    def caveat(self) -> str:
        """What a person should know, written to follow the file's name."""
        from django.utils.translation import gettext

        pages = ", ".join(map(str, self.scanned_pages[:20])) + "…" * (len(self.scanned_pages) > 20)
        # Translators: This follows a file's name.
        return pages and gettext("was read without the pictures that fill some pages (p. %(pages)s).") % {
            "pages": pages
        }
