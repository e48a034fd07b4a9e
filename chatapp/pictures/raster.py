"""Reads the formats that are made of pixels."""

import math
from io import BytesIO

import pi_heif
from PIL import AvifImagePlugin, IcoImagePlugin, Image, TiffImagePlugin, WebPImagePlugin

from chatapp.decoding import UnreadableError, gettext_noop

from .limits import MAX_PIXELS, MAX_SIDE

# Pillow knows dozens more, some little tested and some read by running another program. JPEG includes MPO.
FORMATS = (
    "JPEG",
    "PNG",
    "GIF",
    "BMP",
    WebPImagePlugin.WebPImageFile.format,
    AvifImagePlugin.AvifImageFile.format,
    pi_heif.HeifImageFile.format,
    TiffImagePlugin.TiffImageFile.format,
    IcoImagePlugin.IcoImageFile.format,
)

Image.preinit()
pi_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
AvifImagePlugin.DEFAULT_MAX_THREADS = 4  # Otherwise one a core, and each stack counts against the memory limit.
Image.MAX_IMAGE_PIXELS = None  # `decode` applies a higher limit, and can name the size.


def recognises(data: bytes) -> bool:
    """Whether the file begins as one of `FORMATS` does, however it goes on."""
    signature_tests = (Image.OPEN[name][1] for name in FORMATS)
    return any(matches and matches(data[:16]) for matches in signature_tests)


def decode(data: bytes) -> Image.Image:
    """The file's first or primary frame."""
    image = Image.open(BytesIO(data), formats=FORMATS)
    if (pixels := image.width * image.height) > MAX_PIXELS:
        values = {"count": f"{math.ceil(pixels / 1e6):,}", "limit": str(MAX_PIXELS // 10**6)}
        # Translators: This follows a file's name.
        raise UnreadableError(gettext_noop("has %(count)s megapixels; the limit is %(limit)s."), values)
    # A JPEG can be decoded at as little as an eighth of its size, in a fraction of the time and memory.
    scale = MAX_SIDE / max(image.size)
    image.draft(None, (math.ceil(image.width * scale), math.ceil(image.height * scale)))
    image.load()
    return image
