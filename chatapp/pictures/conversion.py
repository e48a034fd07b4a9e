"""The steps from a file to a picture."""

from contextlib import suppress

from PIL import Image, ImageOps

from chatapp.decoding import DAMAGED, UnreadableError

from . import colour, raster, svg
from .encoding import encode
from .limits import MAX_SIDE
from .picture import TOO_COMPLEX, Picture


def convert(data: bytes, side: int = MAX_SIDE) -> Picture:
    """Does the work of `normalise` in this process, with no bound on time or memory."""
    try:
        image = raster.decode(data if raster.recognises(data) else svg.draw(data))
        image = colour.to_eight_bits(image)
        if min(image.size) * side < max(image.size):  # A thumbnail would round the short side down to nothing.
            image = image.resize((side, 1) if image.width > image.height else (1, side), Image.Resampling.LANCZOS)
        image.thumbnail((side, side), Image.Resampling.LANCZOS)
    except UnreadableError:
        raise
    except (MemoryError, RecursionError) as error:
        raise UnreadableError(TOO_COMPLEX) from error
    except Exception as error:  # Decoders report bad input with almost every built-in exception.
        raise UnreadableError(DAMAGED) from error
    with suppress(Exception):  # Editors often leave broken EXIF beside sound pixels.
        ImageOps.exif_transpose(image, in_place=True)
    return encode(colour.to_opaque_srgb(image))
