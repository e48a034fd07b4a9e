"""What may come in, what goes out, and what the way between may cost."""

SUFFIXES = (
    ".avif",
    ".bmp",
    ".gif",
    ".heic",
    ".heif",
    ".ico",
    ".jfif",
    ".jpeg",
    ".jpg",
    ".png",
    ".svg",
    ".tif",
    ".tiff",
    ".webp",
)
MAX_BYTES = 50 * 1024 * 1024
MAX_PIXELS = 250_000_000  # The largest phone cameras take 200 million.

MAX_SIDE = 2000
MAX_PICTURE_BYTES = 3_500_000  # Still under 5 MB in base64, which is all that some services take.

MAX_AT_ONCE = 2
MAX_SECONDS = 30
MAX_DIAGRAM_CPU_SECONDS = 2  # Not by the clock: a diagram that failed is remembered, and a busy moment is no reason.
MAX_MEMORY = 2 * 1024**3
