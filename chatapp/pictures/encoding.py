"""Chooses between PNG and JPEG, the two formats that every model server reads."""

from io import BytesIO

from PIL import Image

from .limits import MAX_PICTURE_BYTES
from .picture import Picture

# Text and drawings take about as much room in PNG as in JPEG, and photographs several times as much.
_PNG_ALLOWANCE = 2.5
# At the last of these, even pure noise fits.
_JPEG_QUALITIES = (90, 75, 50, 25)


def encode(image: Image.Image) -> Picture:
    """PNG where it is cheap to keep every pixel, so that text stays crisp; otherwise the best JPEG that fits."""
    jpegs = (_save(image, "jpeg", quality=quality, subsampling="4:4:4") for quality in _JPEG_QUALITIES)
    jpeg = next(jpeg for jpeg in jpegs if len(jpeg.data) <= MAX_PICTURE_BYTES)
    png = _save(image, "png")
    return png if len(png.data) <= min(MAX_PICTURE_BYTES, _PNG_ALLOWANCE * len(jpeg.data)) else jpeg


def _save(image: Image.Image, subtype: str, **options: int | str) -> Picture:
    file = BytesIO()
    image.save(file, subtype, **options)
    return Picture(file.getvalue(), f"image/{subtype}", image.width, image.height)
