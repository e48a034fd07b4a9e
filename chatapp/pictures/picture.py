"""The two things that can come of an upload."""

from dataclasses import dataclass, field

DAMAGED = "is cut short or damaged."
NOT_AN_IMAGE = "is not an image. Use JPEG, PNG, GIF, WebP, HEIC, AVIF, BMP, TIFF, ICO or SVG."
TOO_COMPLEX = "is too large or complex to read. Try a smaller copy or a screenshot."


@dataclass(frozen=True, slots=True)
class Picture:
    """An upright, opaque sRGB image without metadata, or a diagram."""

    data: bytes = field(repr=False)
    media_type: str
    width: int
    height: int


class UnreadableError(Exception):
    """The file gives no picture. The message is written to follow the file's name: "is empty."."""
