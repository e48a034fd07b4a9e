"""What the page and the server say to each other, as JSON, over the socket or by POST."""

from typing import Annotated, cast
from uuid import UUID

import msgspec

from chatapp.rendering.live import Patch

MAX_FILES = 20

Slug = Annotated[str, msgspec.Meta(pattern=r"^[-\w]{1,50}$")]
TimeZone = Annotated[str, msgspec.Meta(max_length=64)]

_encoder = msgspec.json.Encoder(enc_hook=str.__str__)  # Templates give a subclass of str, which msgspec refuses.


class Frame(msgspec.Struct, omit_defaults=True, tag_field="type", tag=str.lower):
    def to_json(self) -> str:
        return _encoder.encode(self).decode()


class RefusalError(Exception):
    """Ends a command's transaction, and is answered as `Refused`."""

    def __init__(self, message: str, *, busy: bool = False) -> None:
        self.message, self.busy = message, busy


# Commands. An `id` is made by the page and becomes that of the new turn, so sending a command twice is harmless.


class Send(Frame):
    id: UUID
    conversation: UUID
    agent: Slug
    text: str
    files: Annotated[list[UUID], msgspec.Meta(max_length=MAX_FILES)] = []
    existing: bool = False
    """The page has seen this conversation, so if it is not there, it was deleted and must not come back."""
    time_zone: TimeZone = ""
    replaces: UUID | None = None
    """The question that this is an edit of. It keeps that one's images and files."""
    temporary: bool = False


class Retry(Frame):
    """Write another version of the reply `turn`."""

    id: UUID
    conversation: UUID
    agent: Slug
    turn: UUID
    time_zone: TimeZone = ""
    insists: bool = False
    """The agent was picked for this very answer, and so gives it, whomever the question mentions."""


class Decide(Frame):
    """Allow or deny a tool call in the last reply, `turn`, and carry on with that reply."""

    id: UUID
    conversation: UUID
    turn: UUID
    call: str
    allow: bool
    time_zone: TimeZone = ""


class Stop(Frame):
    """End the run that is writing `turn`, or that has written it and gone on."""

    conversation: UUID
    turn: UUID


class Switch(Frame):
    """Show the branch that passes through `turn`, to a page that is at event `seq`."""

    conversation: UUID
    turn: UUID
    seq: int


class Follow(Frame):
    """Catch up from event `seq`. On a socket, also get this conversation's events from now on."""

    conversation: UUID
    seq: int


class Receipt(Frame):
    """The server sends one now and then, and the page sends it back to show that it is reading."""

    token: str


class Malformed(Frame):
    """What `decode` makes of anything else."""

    problem: str


Command = Send | Retry | Decide | Stop | Switch | Follow | Receipt | Malformed
_decoder = msgspec.json.Decoder(Send | Retry | Decide | Stop | Switch | Follow | Receipt)


def decode(data: str | bytes) -> Command:
    try:
        return cast(Command, _decoder.decode(data))
    except (ValueError, RecursionError) as error:
        return Malformed(str(error))


# Answers, one to each command


class Accepted(Frame):
    """Stored, as event `seq` or before it."""

    id: UUID
    seq: int


class Refused(Frame):
    message: str
    id: UUID | None = None
    busy: bool = False
    """It can be sent again once the reply that is being written has ended."""


class Later(Frame):
    """It may or may not have been done. The page sends it again in a moment, and meanwhile shows the `message`."""

    message: str = ""


class Current(Frame):
    """There is nothing to catch up on."""


class Snapshot(Frame):
    """The end of the conversation as of event `seq`, in answer to a page that was at `since`."""

    seq: int
    since: int
    html: str
    row: str = ""
    tails: dict[UUID, list[str]] = {}
    """The last block of each part of each live reply, which the next patch will build on."""


# Events, numbered per conversation


class Began(Frame):
    """New or changed turns, the last of them a live reply. They follow `parent`, in place of whatever did."""

    seq: int
    parent: UUID | None
    html: str
    row: str


class Grew(Frame):
    """The live reply now has this many parts, changed by these patches. With a `status`, it has ended."""

    seq: int
    parts: int
    patches: list[Patch]
    footer: str | None = None
    status: str | None = None
    turn: UUID | None = None
    """Which reply, if several stand side by side."""
    speaker: str | None = None
    """Its heading, once a moderator has picked who writes it."""
    then: str | None = None
    """The live reply that follows it, from a team's next speaker."""


class Stale(Frame):
    """Something has changed that only a snapshot can show."""


# News of the sidebar, for every page of a user


class Listed(Frame):
    """A conversation's row as it is now. It is empty if the conversation has been deleted."""

    conversation: UUID
    row: str


class Relisted(Frame):
    """Too much has changed to send."""
