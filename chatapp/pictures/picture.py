"""The two things that can come of an upload."""

from dataclasses import dataclass, field


def gettext_noop(text: str) -> str:
    """Marks a reason for `makemessages`, without Django, which the child would be slow to import."""
    return text


# Translators: This follows a file's name.
DAMAGED = gettext_noop("is cut short or damaged.")
# Translators: This follows a file's name.
NOT_AN_IMAGE = gettext_noop("is not an image. Use JPEG, PNG, GIF, WebP, HEIC, AVIF, BMP, TIFF, ICO or SVG.")
# Translators: This follows a file's name.
TOO_COMPLEX = gettext_noop("is too large or complex to read. Try a smaller copy or a screenshot.")


@dataclass(frozen=True, slots=True)
class Picture:
    """An upright, opaque sRGB image without metadata, or a diagram."""

    data: bytes = field(repr=False)
    media_type: str
    width: int
    height: int


class UnreadableError(Exception):
    """The file gives no picture. The message is written to follow the file's name: "is empty."."""

    def __init__(self, reason: str, values: dict[str, str] | None = None) -> None:
        super().__init__(reason, values)

    def __str__(self) -> str:
        """In the site's language. The child never asks for this: it hands the `args` to its parent."""
        from django.utils.translation import gettext

        reason, values = self.args
        return gettext(reason) % values if values else gettext(reason)
