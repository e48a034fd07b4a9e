"""An agent's picture. It is small, and kept in its row as a `data:` URL, so that a dump holds it too."""

from pathlib import Path

from agents import Image
from chatapp import pictures
from chatapp.catalog.configured import SettingError

SIDE = 128


def portrait(name: str, data: bytes) -> str:
    try:
        picture = pictures.normalise(data, SIDE)
    except pictures.UnreadableError as error:
        raise SettingError("picture", f"{name} {error}") from None
    return Image(data=picture.data, media_type=picture.media_type).uri


def portrait_at(source: str, folder: Path) -> str:
    """From a `data:` URL, or from a path that may be relative to `folder`."""
    try:
        if source.startswith("data:"):
            return portrait("It", Image(source).data)
        with (folder / source).open("rb") as file:
            return portrait(source, file.read(pictures.MAX_BYTES + 1))
    except (OSError, ValueError) as error:
        raise SettingError("picture", getattr(error, "strerror", None) or str(error)) from None
