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
    code_page: str = ""
    """That of a text which is not in Unicode. It can only be guessed."""

    def to_bytes(self) -> bytes:
        return msgspec.msgpack.encode(self)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return msgspec.msgpack.decode(data, type=cls)

    @property
    def caveat(self) -> str:
        """What a person should know, written to follow the file's name."""
        from django.utils.translation import gettext

        if self.code_page:
            # Translators: This follows a file's name.
            guess = gettext("is not in Unicode, and was read as %(encoding)s. If letters are wrong, save it as UTF-8.")
            return guess % {"encoding": self.code_page}
        if self.scanned_pages:
            pages = ", ".join(map(str, self.scanned_pages[:20])) + ("…" if len(self.scanned_pages) > 20 else "")
            # Translators: This follows a file's name.
            return gettext("was read without the pictures that fill some pages (p. %(pages)s).") % {"pages": pages}
        return ""
