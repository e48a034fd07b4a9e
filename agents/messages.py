"""The one message model, and the JSON in which it is stored."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, Literal, Self, cast, get_args
from uuid import UUID, uuid4

import msgspec
from msgspec.structs import replace

from agents.parts import Data, File, Image, Part, Text, ToolCall, dump, is_signed, last_shown, load

FORMAT = 1

Role = Literal["system", "user", "assistant", "tool"]
ROLES = get_args(Role)


class Message(msgspec.Struct, frozen=True):
    """One speaker's turn. `role` is how it was written; `perspective` decides how each reader gets it."""

    name: str
    parts: tuple[Part, ...] = ()
    role: Role = "assistant"
    id: UUID = msgspec.field(default_factory=uuid4)
    time: datetime = msgspec.field(default_factory=lambda: datetime.now(UTC))
    metadata: dict[str, Any] = {}

    def __post_init__(self) -> None:
        if self.role not in ROLES:
            raise ValueError(f"Unknown role {self.role!r}: use one of {', '.join(ROLES)}.")

    @classmethod
    def user(cls, *content: str | Part, name: str = "user", url: str | Sequence[str] = ()) -> Self:
        """A person's message. `url` attaches one image or several, after the content."""
        parts = [Text(item) if isinstance(item, str) else item for item in content]
        return cls(name, (*parts, *map(Image, [url] if isinstance(url, str) else url)), "user")

    @property
    def text(self) -> str:
        return "\n\n".join([part.text for part in self.parts if isinstance(part, Text | Data)])

    @property
    def images(self) -> list[Image]:
        return [part for part in self.parts if isinstance(part, Image)]

    @property
    def calls(self) -> list[ToolCall]:
        return [part for part in self.parts if isinstance(part, ToolCall)]

    @property
    def last(self) -> Part | None:
        """The last part that a person sees."""
        return None if (index := last_shown(self.parts)) is None else self.parts[index]

    @property
    def is_empty(self) -> bool:
        """Whether it says nothing, whatever it has thought or called."""
        return not self.text.strip() and not any(isinstance(part, Image | File) for part in self.parts)

    def unsigned(self) -> Self:
        """Without what only the model that wrote it can read back."""
        kept = (part for part in self.parts if not is_signed(part))
        return replace(self, parts=tuple(replace(p, native=None) if isinstance(p, ToolCall) else p for p in kept))

    def __str__(self) -> str:
        return f"{self.name}: {self.text}"

    def to_json(self) -> bytes:
        parts = [dump(part) for part in self.parts]
        return msgspec.json.encode({"format": FORMAT, **msgspec.structs.asdict(self), "parts": parts})

    @classmethod
    def from_json(cls, data: bytes | str) -> Self:
        stored = _decoder.decode(data)
        if stored.format != FORMAT:
            raise ValueError(f"This message is in format {stored.format}; this version of Parley reads {FORMAT}.")
        parts = cast("tuple[Part, ...]", tuple(map(load, stored.parts)))
        return cls(stored.name, parts, stored.role, stored.id, stored.time, stored.metadata)


class _Stored(msgspec.Struct):
    """A message before its parts are looked up: the set of kinds is open, so msgspec cannot know it."""

    format: int
    name: str
    parts: list[dict[str, Any]]
    role: Role
    id: UUID
    time: datetime
    metadata: dict[str, Any]


_decoder = msgspec.json.Decoder(_Stored)
