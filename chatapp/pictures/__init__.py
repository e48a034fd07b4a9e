"""Turns an uploaded file into an image that every model accepts, and Mermaid's source into a drawing.

`process` starts a child for each, and the child runs `conversion` or `diagram`. Only the child imports a decoder.
"""

from chatapp.decoding import UnreadableError

from .limits import MAX_BYTES, MAX_PICTURE_BYTES, MAX_SIDE, SUFFIXES
from .picture import Picture
from .process import draw, normalise

__all__ = ["MAX_BYTES", "MAX_PICTURE_BYTES", "MAX_SIDE", "SUFFIXES", "Picture", "UnreadableError", "draw", "normalise"]
