"""Turns an uploaded file into an image that every model accepts.

`process` starts a child for each file, and the child runs `conversion`. Only the child imports a decoder.
"""

from .limits import MAX_AT_ONCE, MAX_BYTES, MAX_MEMORY, MAX_PICTURE_BYTES, MAX_PIXELS, MAX_SECONDS, MAX_SIDE
from .picture import Picture, UnreadableError
from .process import normalise

__all__ = [
    "MAX_AT_ONCE",
    "MAX_BYTES",
    "MAX_MEMORY",
    "MAX_PICTURE_BYTES",
    "MAX_PIXELS",
    "MAX_SECONDS",
    "MAX_SIDE",
    "Picture",
    "UnreadableError",
    "normalise",
]
