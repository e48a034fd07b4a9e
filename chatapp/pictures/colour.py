"""Brings every way of storing colour to plain sRGB, since models ignore profiles and differ on transparency."""

from contextlib import suppress
from io import BytesIO
from typing import cast

from PIL import Image, ImageCms


def to_eight_bits(image: Image.Image) -> Image.Image:
    """The image in a mode that scales smoothly, still in the colour space that its profile describes."""
    if image.mode.startswith(("I", "F")):
        return _deep_grey_to_eight_bits(image)
    if image.mode == "CMYK":
        return image
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    if image.has_transparency_data:
        mode += "A"
    return image if image.mode == mode else image.convert(mode)


def to_opaque_srgb(image: Image.Image) -> Image.Image:
    """An eight-bit image laid on a new white one, which has none of its metadata."""
    sheet = Image.new("RGB", image.size, "white")
    sheet.paste(_to_srgb(image), mask=image if image.has_transparency_data else None)
    return sheet


def _deep_grey_to_eight_bits(image: Image.Image) -> Image.Image:
    # Pillow's own conversion clips at 255. Floats and 32-bit integers have no agreed range, so theirs is measured.
    levels = image.convert("F")
    darkest, lightest = cast("tuple[float, float]", levels.getextrema())
    black = min(0, darkest)
    white = 65535 if image.mode.startswith("I;16") else max(1, lightest)
    grey = levels.point(lambda level: (level - black) * (255 / (white - black)) + 0.5).convert("L")
    if (clear := grey.info.pop("transparency", None)) is not None:
        grey.putalpha(image.convert("I").point([0 if level == clear else 255 for level in range(65536)], "L"))
    return grey


def _to_srgb(image: Image.Image) -> Image.Image:
    if profile := image.info.get("icc_profile"):
        colours = image.convert(image.mode.removesuffix("A"))
        # Like a browser, pass over a profile that is broken or belongs to another colour space.
        with suppress(ImageCms.PyCMSError, OSError, TypeError):
            srgb = ImageCms.createProfile("sRGB")
            return ImageCms.buildTransform(BytesIO(profile), srgb, colours.mode, "RGB").apply(colours)
    return image.convert("RGB")
