"""What an import takes, and how it says no."""

MAX_BYTES = 50 * 1000**3  # Both as uploaded and as unpacked.
MAX_FILES = 500_000
MAX_NESTED_ZIPS = 3
MAX_CONVERSATION_BYTES = 200 * 1000**2
UPLOAD_SLICE = 8 * 1024**2


class UnreadableError(Exception):
    """The message is a whole sentence, for the person who is importing."""


def printable(text: str) -> str:
    """A name or a cause from a file, made fit for a database and a terminal."""
    return "".join(character if character.isprintable() or character in "\u200c\u200d" else " " for character in text)
