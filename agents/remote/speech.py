"""A remote agent's words as updates. It may say several things in a turn, and stream each or give it whole."""

import mimetypes

from agents.connectors.text import storable
from agents.parts import File, Image, Text, Update
from agents.updates import WasThought


class Speech:
    def __init__(self) -> None:
        self._said: dict[str, list[str]] = {}
        self._current: str | None = None
        self._is_alone = False
        """The reply's last text holds only the current utterance."""

    def __bool__(self) -> bool:
        return bool(self._said)

    def said(self, utterance: str) -> str:
        pieces = self._said.get(utterance, [])
        pieces[:] = ["".join(pieces)]
        return pieces[0]

    def has_said(self, text: str) -> bool:
        return any(self.said(utterance).strip() == text.strip() for utterance in self._said)

    def append(self, utterance: str, text: str) -> list[Update]:
        if not text:
            return []
        gap = "" if self._current in (None, utterance) else "\n\n"
        self._is_alone = self._current is None or (self._is_alone and not gap)
        self._current = utterance
        self._said.setdefault(utterance, []).append(text)
        return [Text(gap + storable(text))]

    def replace(self, utterance: str, text: str) -> list[Update]:
        """The whole of an utterance as it now stands. Mostly that only adds to it."""
        if text.startswith(said := self.said(utterance)):
            return self.append(utterance, text[len(said) :])
        return [] if text.strip() in ("", said.strip()) else [*self.retract(utterance), *self.append(utterance, text)]

    def retract(self, utterance: str) -> list[Update]:
        """What has gone out cannot be taken back, but a draft can be folded away as a thought."""
        if self._said.pop(utterance, None) is None or self._current != utterance:
            return []
        self._current = None if self._is_alone else ""
        return [WasThought()] if self._is_alone else []

    def interrupt(self, update: Update) -> list[Update]:
        """A part that is no text."""
        self._current = None
        return [update]


def attachment(name: str, media_type: str, *, url: str = "", data: bytes = b"") -> Image | File:
    name, media_type, url = storable(name), storable(media_type), storable(url)
    if media_type.startswith("image/") and (url or data):
        return Image(url, data, media_type, name)
    return File(
        name or f"file{mimetypes.guess_extension(media_type) or ''}",
        url,
        data,
        media_type or "application/octet-stream",
    )
