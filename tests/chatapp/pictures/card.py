"""The test card: red, green, blue and white quarters, half as wide again as it is tall."""

from io import BytesIO

import pytest
from PIL import Image

COLOURS = [(220, 30, 30), (30, 180, 30), (30, 30, 220), (255, 255, 255)]
GREYS = [(87, 87, 87), (118, 118, 118), (52, 52, 52), (255, 255, 255)]
# What a format says about its own layout. Anything else in `Image.info` is metadata.
STRUCTURE = {"jfif", "jfif_version", "jfif_unit", "jfif_density", "loop", "background", "timestamp", "duration"}


def card(width=240, height=160):
    quarters = Image.new("RGB", (2, 2))
    quarters.putdata(COLOURS)
    return quarters.resize((width, height), Image.Resampling.NEAREST)


def saved(image, kind, **options):
    file = BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def assert_is_the_card(data: bytes, grey: bool = False):
    """Checks that `data` is the card as a model must receive it. Its label is the caller's to check."""
    image = Image.open(BytesIO(data), formats=["PNG", "JPEG", "WEBP"])
    image.load()
    assert image.height < image.width <= 2000, f"The card is {image.size}."
    assert image.width / image.height == pytest.approx(1.5, abs=0.02), f"The card is {image.size}."
    assert set(image.info) <= STRUCTURE, f"The card carries {set(image.info) - STRUCTURE}."
    assert not image.has_transparency_data, "The card is see-through."
    assert not getattr(image, "is_animated", False), "The card is animated."
    rgb = image.convert("RGB")
    found = [rgb.getpixel((image.width * x // 4, image.height * y // 4)) for y in (1, 3) for x in (1, 3)]
    expected = [pytest.approx(colour, abs=8) for colour in (GREYS if grey else COLOURS)]
    assert found == expected, f"The card's quarters are {found}."
