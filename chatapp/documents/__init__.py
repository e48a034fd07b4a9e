"""Turns a PDF, Word, HTML or text file into its text, and into the passages by which it is searched.

`process` starts a child for each file, and the child runs `formats` and `passages`. Only the child imports a decoder.
"""

from .process import MAX_BYTES, read
from .reading import NOT_A_DOCUMENT, Passage, Reading

__all__ = ["MAX_BYTES", "NOT_A_DOCUMENT", "Passage", "Reading", "read"]
