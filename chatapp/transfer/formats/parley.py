"""Parley's own format, which docs/import-export.md specifies. Anyone can write such a file, so nothing is trusted."""

from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

import msgspec
from django.utils.translation import gettext as _
from msgspec import Meta, Struct

from agents import Data, Message, Native, Part, Window
from agents.nesting import parsed
from chatapp.conversations.models import Place, Status
from chatapp.transfer.chats import Chat, Node
from chatapp.transfer.limits import UnreadableError

PRODUCT = "Parley"
FORMAT = 1


class Rating(Struct):
    rating: Literal["up", "down"]
    comment: str = ""


class StoredTurn(Struct, omit_defaults=True):
    parent: UUID | None
    status: Status
    message: Any
    feedback: Rating | None = None


class StoredConversation(Struct, kw_only=True):
    parley: int
    id: UUID
    title: str
    active_at: Annotated[datetime, Meta(tz=True)]
    place: Literal["listed", "pinned", "archived"] = "listed"
    folder: str = ""
    agent: str = ""
    origin: str = ""
    leaf: UUID
    turns: list[StoredTurn]


class StoredPrompt(Struct):
    name: str
    text: str


class StoredSettings(Struct):
    parley: int
    instructions: str
    prompts: list[StoredPrompt] = []
    folders: list[str] = []
    memories: list[str] = []


class _Error(Struct):
    link: Annotated[str, Meta(pattern="^(?:https://|$)")] = ""


class _Summary(Struct):
    text: str
    covers: int


class _Seat(Struct):
    name: str
    turn: Annotated[int, Meta(ge=0)]


class _Citation(Struct, forbid_unknown_fields=True):
    number: int
    source: str
    text: str
    page: int | None = None
    section: str = ""
    url: Annotated[str, Meta(pattern=r"^(?:/(?:attachments|documents)/[-0-9a-f]{36}/)?\Z")] = ""


class _Files(Struct):
    whole: list[str] = []
    searched: list[str] = []
    unread: list[str] = []


class _Metadata(Struct):
    """The keys that a page or a later turn relies on."""

    error: _Error | None = None
    notices: list[str] = []
    window: Window | None = None
    summary: _Summary | None = None
    redacted: dict[str, str] = {}
    team: _Seat | msgspec.UnsetType = msgspec.UNSET
    beside: str = ""
    citations: list[_Citation] = []
    files: _Files | None = None


def check_format(value: dict[str, Any]) -> None:
    if value["parley"] != FORMAT:
        raise UnreadableError(_("It comes from a newer Parley. Upgrade this one first."))


def read(value: dict[str, Any]) -> Chat:
    check_format(value)
    stored = msgspec.convert(value, StoredConversation)
    nodes: dict[str, Node] = {}
    for node in map(_node, stored.turns):
        if node.id in nodes or (node.parent and node.parent not in nodes):
            raise ValueError("a message comes twice, or before the one that it follows")
        nodes[node.id] = node
    if (leaf := str(stored.leaf)) not in nodes or any(node.parent == leaf for node in nodes.values()):
        raise ValueError("`leaf` does not end a branch")
    return Chat(
        product=PRODUCT,
        id=str(stored.id),
        title=stored.title,
        turns=list(nodes.values()),
        leaf=leaf,
        active_at=stored.active_at,
        place=Place(stored.place),
        folder=stored.folder,
        agent=stored.agent,
        origin=stored.origin,
    )


def _node(turn: StoredTurn) -> Node:
    """A call that is still open could be allowed with forged arguments, and native data goes to a backend unread."""
    message = Message.from_json(msgspec.json.encode(turn.message)).unsigned()
    if message.role not in ("user", "assistant") or not message.time.tzinfo:
        raise ValueError("a message is neither a user's nor an assistant's, or its time has no zone")
    msgspec.convert(message.metadata, _Metadata)
    parts = [part for part in message.parts if isinstance(part, Part) and not isinstance(part, Native)]
    for part in parts:
        if isinstance(part, Data):
            parsed(part.text)
    status = Status.STOPPED if turn.status in (Status.STREAMING, Status.WAITING) else turn.status
    feedback = msgspec.structs.asdict(turn.feedback) if turn.feedback else None
    parent = str(turn.parent) if turn.parent else None
    return Node(
        str(message.id), parent, message.role, parts, message.time, status, message.name, message.metadata, feedback
    )
