"""What a message is made of. Every part is also an update: a stream yields it to add it to the reply."""

import base64
import mimetypes
from typing import Any, Literal, TypeVar
from urllib.parse import urlsplit

import msgspec


class Update(msgspec.Struct, frozen=True, omit_defaults=True, tag_field="type", tag=str.lower):
    """One step of a reply. Its JSON is tagged with its class name in lower case."""


class Part(Update, frozen=True):
    """A piece of a message. Subclass it and apply `register` to add a kind."""


Kind = TypeVar("Kind", bound=type[Update])
_kinds: dict[object, type[Update]] = {}


def register(kind: Kind) -> Kind:
    """Let `load` read this kind of part or update back from JSON."""
    _kinds[kind.__struct_config__.tag] = kind
    return kind


@register
class Text(Part, frozen=True):
    text: str


@register
class Thought(Part, frozen=True):
    """A model's reasoning. The person sees it folded; no other agent sees it at all."""

    text: str


@register
class Image(Part, frozen=True):
    """An image, by URL or as bytes with their media type."""

    url: str = ""
    data: bytes = b""
    media_type: str = ""
    name: str = ""
    width: int = 0
    height: int = 0

    def __post_init__(self) -> None:
        if not self.url and not (self.data and self.media_type):
            raise ValueError("An image needs a url, or data and a media_type.")
        if not self.media_type:
            inferred, _ = mimetypes.guess_type(urlsplit(self.url).path)
            msgspec.structs.force_setattr(self, "media_type", inferred or "")

    @property
    def uri(self) -> str:
        return self.url or f"data:{self.media_type};base64,{base64.b64encode(self.data).decode()}"


@register
class Data(Part, frozen=True):
    """Structured output: JSON that has been checked against the agent's schema."""

    text: str

    @property
    def value(self) -> Any:
        return msgspec.json.decode(self.text)


@register
class ToolCall(Part, frozen=True):
    """A model's request to run a tool. Yielding it again under the same id moves it to another `state`.

    A call that needs approval goes from `asked` to `waiting`, and then to `allowed` or `denied`. Any call is `claimed`
    before its tool runs, and after that it never changes and never runs again.
    """

    id: str
    name: str
    arguments: str = "{}"
    """JSON as the model wrote it, so perhaps malformed."""
    state: Literal["asked", "waiting", "allowed", "denied", "claimed"] = "asked"
    decided_by: str = ""
    native: dict[str, Any] = {}
    """What the backend wants back with this call, such as a reasoning signature. Only its connector reads it."""
    target: str = ""
    """That of its tool when it began to wait. An approval holds for no other."""


@register
class ToolResult(Part, frozen=True):
    """How the call with this id ended. `text` is what the model is told, whatever the outcome."""

    id: str
    text: str
    outcome: Literal["done", "failed", "denied", "skipped", "unknown"] = "done"
    images: tuple[Image, ...] = ()


class Unknown(Part, frozen=True):
    """A stored part whose kind is not registered here. It is written back exactly as it was read."""

    stored: dict[str, Any]


def dump(update: Update) -> Update | dict[str, Any]:
    """The value to hand to a msgspec encoder."""
    return update.stored if isinstance(update, Unknown) else update


def load(stored: dict[str, Any]) -> Update:
    kind = _kinds.get(stored.get("type"))
    return msgspec.convert(stored, kind) if kind else Unknown(stored)
