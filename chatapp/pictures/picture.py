"""What comes of an upload, and the commonest reasons why nothing does."""

from dataclasses import dataclass, field

from chatapp.decoding import gettext_noop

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
