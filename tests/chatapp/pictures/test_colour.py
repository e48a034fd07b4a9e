import itertools
import struct
from io import BytesIO

import pytest
from PIL import Image, ImageCms

from chatapp.pictures.conversion import convert
from tests.chatapp.pictures.card import assert_is_the_card, card, saved

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
WHITE = (255, 255, 255)


def profile(space, connection, tags):
    """An ICC version 2 profile of an input device."""
    start = 132 + 12 * len(tags)
    table = body = b""
    for name, tag in tags.items():
        table += struct.pack(">4sII", name, start + len(body), len(tag))
        body += tag
    header = struct.pack(">I4xI4s4s4s12x4s88x", start + len(body), 0x02100000, b"scnr", space, connection, b"acsp")
    return header + struct.pack(">I", len(tags)) + table + body


def display_p3():
    primaries = {b"r": (0.5151, 0.2412, -0.0011), b"g": (0.2920, 0.6922, 0.0419), b"b": (0.1571, 0.0666, 0.7841)}
    curve = struct.pack(">4s4xIH2x", b"curv", 1, round(2.2 * 256))
    tags = {}
    for name, xyz in primaries.items():
        tags[name + b"XYZ"] = struct.pack(">4s4x3i", b"XYZ ", *(round(value * 65536) for value in xyz))
        tags[name + b"TRC"] = curve
    return profile(b"RGB ", b"XYZ ", tags)


def press_that_prints_colours_grey():
    identity, ramp = (65536, 0, 0, 0, 65536, 0, 0, 0, 65536), bytes(range(256))
    lightness = (0 if k else 128 if any(cmy) else 255 for *cmy, k in itertools.product((0, 1), repeat=4))
    corners = b"".join(bytes([level, 128, 128]) for level in lightness)
    table = struct.pack(">4s4x3Bx9i", b"mft1", 4, 3, 2, *identity) + ramp * 4 + corners + ramp * 3
    return profile(b"CMYK", b"Lab ", {b"A2B0": table})


def row(mode, values):
    image = Image.new(mode, (len(values), 1))
    for x, value in enumerate(values):
        image.putpixel((x, 0), value)
    return image


def pixels(upload):
    return list(Image.open(BytesIO(convert(upload).data)).get_flattened_data())


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF", "AVIF"])
def test_display_p3_is_translated_to_srgb(kind):
    upload = saved(row("RGB", [(200, 100, 60)]), kind, icc_profile=display_p3())
    assert pixels(upload) == [pytest.approx((215, 93, 45), abs=4)]


def test_a_profile_and_transparency_both_apply():
    upload = saved(row("RGBA", [(200, 100, 60, 255), (0, 0, 0, 0)]), "PNG", icc_profile=display_p3())
    assert pixels(upload) == [pytest.approx((215, 93, 45), abs=4), WHITE]


def test_cmyk_follows_the_profile_of_its_press():
    upload = saved(row("CMYK", [(255, 0, 0, 0)]), "TIFF", icc_profile=press_that_prints_colours_grey())
    assert pixels(upload) == [pytest.approx((119, 119, 119), abs=3)]


@pytest.mark.parametrize(("mode", "icc"), [("RGB", b"broken"), ("CMYK", SRGB)], ids=["broken", "of another space"])
def test_an_unusable_profile_is_passed_over(mode, icc):
    assert_is_the_card(convert(saved(card().convert(mode), "JPEG", icc_profile=icc)).data)


@pytest.mark.parametrize("mode", ["P", "PA", "CMYK", "YCbCr", "LAB"])
def test_every_way_of_storing_colour_gives_the_same_card(mode):
    image = card().quantize().convert(mode) if mode.startswith("P") else card().convert(mode)
    assert_is_the_card(convert(saved(image, "TIFF", compression="tiff_lzw")).data)


@pytest.mark.parametrize(
    ("mode", "levels"),
    [
        ("I;16", [0, 16448, 65535]),
        ("I;16B", [0, 16448, 65535]),
        ("I", [-1000, 0, 3000]),
        ("F", [0, 0.25, 1]),
        ("F", [0, 250, 1000]),
    ],
)
def test_deep_greys_are_scaled_and_not_clipped(mode, levels):
    assert pixels(saved(row(mode, levels), "TIFF")) == [(0, 0, 0), (64, 64, 64), WHITE]


@pytest.mark.parametrize(
    ("image", "options"),
    [
        (row("RGBA", [(9, 9, 9, 0), (0, 0, 0, 255)]), {}),
        (row("LA", [(9, 0), (0, 255)]), {}),
        (row("RGB", [(9, 9, 9), (0, 0, 0)]), {"transparency": (9, 9, 9)}),
        (row("L", [9, 0]), {"transparency": 9}),
        (row("I;16", [9000, 0]), {"transparency": 9000}),
        (row("P", [(9, 9, 9), (0, 0, 0)]), {"transparency": 0}),
    ],
)
def test_see_through_becomes_white(image, options):
    assert pixels(saved(image, "PNG", **options)) == [WHITE, (0, 0, 0)]


def test_half_see_through_is_blended_with_white():
    assert pixels(saved(row("RGBA", [(0, 0, 0, 128)]), "PNG")) == [(127, 127, 127)]
