import random
import struct
from io import BytesIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageDraw, PngImagePlugin

from chatapp.decoding import DAMAGED
from chatapp.pictures import MAX_PICTURE_BYTES, MAX_SIDE, UnreadableError
from chatapp.pictures.conversion import convert
from chatapp.pictures.picture import NOT_AN_IMAGE
from tests.chatapp.pictures.card import STRUCTURE, assert_is_the_card, card, saved
from tests.samples import sample

KINDS = ["JPEG", "PNG", "GIF", "WEBP", "AVIF", "BMP", "TIFF"]
AS_STORED = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def noise(width, height):
    return Image.frombytes("RGB", (width, height), random.Random(0).randbytes(3 * width * height))


def refusal(data):
    with pytest.raises(UnreadableError) as raised:
        convert(data)
    return str(raised.value)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "TIFF"])
@pytest.mark.parametrize("orientation", AS_STORED)
def test_a_photo_comes_out_upright_however_the_camera_was_held(kind, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    assert_is_the_card(convert(saved(card().transpose(AS_STORED[orientation]), kind, exif=exif)).data)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_broken_exif_does_not_cost_the_picture(kind):
    assert_is_the_card(convert(saved(card(), kind, exif=b"Exif\0\0not a directory")).data)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("image", [card(), noise(64, 64)], ids=["drawing", "photo"])
def test_no_metadata_survives(kind, image):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSAreaInformation] = b"secret"
    exif[ExifTags.Base.Artist] = "secret"
    text = PngImagePlugin.PngInfo()
    text.add_text("Author", "secret")
    upload = saved(image, kind, exif=exif.tobytes(), xmp=b"secret", comment=b"secret", pnginfo=text) + b"secret"
    picture = convert(upload)
    assert b"secret" not in picture.data
    assert set(Image.open(BytesIO(picture.data)).info) <= STRUCTURE


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP", "AVIF", "TIFF", "MPO"])
def test_a_file_of_several_frames_gives_the_first(kind):
    upload = saved(card(), kind, save_all=True, append_images=[Image.new("RGB", (240, 160))])
    assert_is_the_card(convert(upload).data)


def test_an_icon_gives_its_largest_size():
    assert_is_the_card(convert(saved(card(), "ICO", sizes=[(24, 16), (240, 160)])).data)


@pytest.mark.parametrize(
    ("size", "expected"), [((1, 1), (1, 1)), ((2000, 9), (2000, 9)), ((60, 4000), (30, 2000)), ((9000, 1), (2000, 1))]
)
@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_an_image_is_scaled_down_to_fit_and_never_up(kind, size, expected):
    picture = convert(saved(Image.new("RGB", size), kind))
    assert (picture.width, picture.height) == expected


@pytest.mark.parametrize("mode", ["1", "P"])
def test_the_thin_lines_of_a_scan_are_blended_and_not_dropped(mode):
    stripes = Image.frombytes("L", (4000, 4), b"\x00\xff" * 8000).convert(mode)
    result = Image.open(BytesIO(convert(saved(stripes, "PNG")).data))
    assert result.getpixel((1000, 1)) == pytest.approx((128, 128, 128), abs=4)


def test_a_screenshot_keeps_every_pixel():
    screenshot = Image.new("RGB", (600, 400), "white")
    ImageDraw.Draw(screenshot).text(
        (5, 5), "Traceback (most recent call last): in line 12\n" * 20, "navy", font_size=15
    )
    picture = convert(saved(screenshot, "PNG"))
    assert picture.media_type == "image/png"
    assert Image.open(BytesIO(picture.data)).tobytes() == screenshot.tobytes()


def test_a_photo_becomes_a_jpeg_even_if_it_came_as_a_png():
    photo = noise(60, 40).resize((600, 400), Image.Resampling.BICUBIC)
    assert convert(saved(photo, "PNG")).media_type == "image/jpeg"


def test_even_pure_noise_fits_the_size_that_services_take():
    picture = convert(saved(noise(MAX_SIDE, MAX_SIDE).point(lambda level: 255 * (level > 127)), "BMP"))
    assert len(picture.data) <= MAX_PICTURE_BYTES
    assert picture.width == MAX_SIDE


def test_too_many_pixels_are_refused_before_any_is_decoded():
    upload = bytearray(saved(card(), "BMP"))
    struct.pack_into("<ii", upload, 18, 20_000, 20_000)
    assert refusal(bytes(upload)) == "has 400 megapixels; the limit is 250."


@pytest.mark.parametrize(
    "upload",
    [b"Dear diary", b"%PDF-1.7\n", b"<note/>", b"<html><p><svg></svg></html>", b"\0\0\0\x18ftypmp42" + bytes(40)],
)
def test_other_files_are_not_images(upload):
    assert refusal(upload) == NOT_AN_IMAGE


@pytest.mark.parametrize("kind", ["EPS", "JPEG2000", "PCX", "PPM", "TGA"])
def test_formats_outside_the_list_never_reach_their_decoder(kind):
    assert refusal(saved(card(), kind)) == NOT_AN_IMAGE


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("share", [0.02, 0.7])
def test_a_download_that_broke_off_is_called_cut_short(kind, share):
    upload = saved(noise(64, 64), kind)
    assert refusal(upload[: int(len(upload) * share)]) == DAMAGED


def test_a_heic_that_broke_off_is_called_cut_short():
    assert refusal((sample("images") / "IMG_0002.HEIC").read_bytes()[:-200]) == DAMAGED


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=150)
@given(kind=st.sampled_from(KINDS), changes=st.dictionaries(st.integers(0, 400), st.integers(0, 255), max_size=4))
def test_a_damaged_file_gives_a_sound_picture_or_a_reason(kind, changes):
    upload = bytearray(saved(card(24, 16), kind))
    for position, byte in changes.items():
        upload[position % len(upload)] = byte
    try:
        picture = convert(bytes(upload))
    except UnreadableError as error:
        reason = str(error)
    else:
        image = Image.open(BytesIO(picture.data), formats=["PNG", "JPEG"])
        image.load()
        assert (picture.media_type, picture.width, picture.height) == (image.get_format_mimetype(), *image.size)
        assert max(image.size) <= MAX_SIDE
        return
    assert changes
    assert reason.startswith(("is ", "has "))
