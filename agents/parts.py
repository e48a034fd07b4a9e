"""What a message is made of. Every part is also an update: a stream yields it to add it to the reply."""

import base64
import mimetypes
import re
from collections.abc import Sequence
from typing import Any, Literal
from urllib.parse import urlsplit

import msgspec
from msgspec.structs import force_setattr

_DATA_URI = re.compile(r"data:([\w.+/-]+);base64,(?=.)")


class Update(msgspec.Struct, frozen=True, omit_defaults=True, tag_field="type", tag=str.lower):
    """One step of a reply. Its JSON is tagged with its class name in lower case."""


class Part(Update, frozen=True):
    """A piece of a message. Subclass it and apply `register` to add a kind."""


_kinds: dict[object, type[Update]] = {}


def register[Kind: type[Update]](kind: Kind) -> Kind:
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
        _unpack(self)
        if not self.media_type:
            inferred, _ = mimetypes.guess_type(urlsplit(self.url).path)
            force_setattr(self, "media_type", inferred or "")

    @property
    def uri(self) -> str:
        return _uri(self)


@register
class File(Part, frozen=True):
    """Any other file, by URL or as bytes. Remote agents take and give these; a model gets its `text`, or a note."""

    name: str
    url: str = ""
    data: bytes = b""
    media_type: str = "application/octet-stream"
    text: str = ""
    """What it says. Whoever hears a person's file that has this gets it in the file's place."""

    def __post_init__(self) -> None:
        _unpack(self)

    @property
    def uri(self) -> str:
        return _uri(self)


def _unpack(part: Image | File) -> None:
    """A `data:` URL is bytes."""
    if inline := _DATA_URI.match(part.url):
        force_setattr(part, "data", base64.b64decode(part.url[inline.end() :]))
        force_setattr(part, "media_type", inline[1])
        force_setattr(part, "url", "")


def _uri(part: Image | File) -> str:
    return part.url or f"data:{part.media_type};base64,{base64.b64encode(part.data).decode()}"


@register
class Native(Part, frozen=True):
    """JSON in the form of one `connector`'s API, which goes out unchanged.

    With an `origin`, it is what a model wants back of its own reply, such as signed reasoning. Nobody is shown that,
    and only a request of the same origin carries it.
    """

    connector: str
    value: dict[str, Any]
    origin: str = ""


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
    native: Native | None = None
    """What the model wants back with this call, such as a reasoning signature."""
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


def is_signed(part: Part) -> bool:
    """Whether only the model that wrote it can read it back."""
    return isinstance(part, Native) and bool(part.origin)


def last_shown(parts: Sequence[Part]) -> int | None:
    """The position of the last part that a person sees."""
    return next((index for index in reversed(range(len(parts))) if not isinstance(parts[index], Native)), None)


def dump(update: Update) -> Update | dict[str, Any]:
    """The value to hand to a msgspec encoder."""
    return update.stored if isinstance(update, Unknown) else update


def load(stored: dict[str, Any]) -> Update:
    kind = _kinds.get(stored.get("type"))
    return msgspec.convert(stored, kind) if kind else Unknown(stored)
