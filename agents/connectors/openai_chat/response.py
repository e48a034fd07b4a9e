"""A Chat Completions response as updates. Servers deviate in many small ways, so nearly every field is optional."""

import json
from collections.abc import AsyncIterator, Iterator
from typing import Any, Literal

import msgspec

from agents.connectors.events import Events
from agents.connectors.failures import excerpt, failure
from agents.connectors.text import Characters, ThinkTags
from agents.errors import BackendError, Cause
from agents.parts import Thought, Update
from agents.pipeline import Stream
from agents.updates import Finish, Usage, coalesce

_ENDINGS: dict[str, Literal["length", "filtered"]] = {
    "length": "length",
    "max_tokens": "length",
    "model_length": "length",
    "content_filter": "filtered",
}
_BROKEN_ENDINGS = ("error", "abort", "insufficient_system_resource")


class _Piece(msgspec.Struct, gc=False):
    text: str = ""
    thinking: "list[_Piece] | str" = ""


class _Delta(msgspec.Struct, gc=False):
    content: str | list[_Piece] | None = None
    refusal: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None


class _Choice(msgspec.Struct, gc=False):
    index: int | None = None
    delta: _Delta | None = None
    message: _Delta | None = None
    finish_reason: str | None = None
    error: Any = None


class _Chunk(msgspec.Struct, gc=False):
    choices: list[_Choice] | None = None
    model: str | None = None
    usage: "_Usage | None" = None
    error: Any = None
    object: str | None = None


class _Details(msgspec.Struct):
    cached_tokens: int | None = None
    reasoning_tokens: int | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    prompt_tokens_details: _Details | None = None
    completion_tokens_details: _Details | None = None


_chunks = msgspec.json.Decoder(_Chunk, strict=False)


async def decode(body: AsyncIterator[bytes], model: str) -> Stream:
    events, reply = Events(), _Reply(model)
    while not reply.done:
        updates: list[Update] = []
        fault = None
        try:
            data = await anext(body, None)
            for event in events.close() if data is None else events.feed(data):
                reply.read(event, updates)
            if data is None and not reply.done:
                reply.end_without_done()
        except Exception as error:  # The words that came before a fault still go out.
            fault = error
        if fault or reply.done:
            updates += reply.rest()
        for update in coalesce(updates):
            yield update
        if fault:
            raise fault
    yield Finish(_ENDINGS.get(reply.finish_reason, "stop"), reply.model)


class _Reply:
    def __init__(self, model: str) -> None:
        self.model = model
        self.done = False
        self.finish_reason = ""
        self._usage: _Usage | None = None
        self._characters, self._tags = Characters(), ThinkTags()

    def read(self, event: bytes, updates: list[Update]) -> None:
        if event == b"[DONE]":
            self.done = True
            return
        chunk = _parse(event)
        self.model = chunk.model or self.model
        self._usage = chunk.usage or self._usage  # Some servers send running totals: the last one counts.
        for choice in chunk.choices or ():
            if choice.index:
                raise BackendError(Cause.UNREADABLE, "The backend sent a second choice; only one was asked for.")
            if delta := choice.delta or choice.message:
                self._read_delta(delta, updates)
            if choice.error or (choice.finish_reason in _BROKEN_ENDINGS and not chunk.error):
                raise failure(choice.error or f"The backend ended the reply with {choice.finish_reason!r}.")
            self.finish_reason = choice.finish_reason or self.finish_reason
        if chunk.error or chunk.object == "error":
            raise failure(json.loads(event))

    def _read_delta(self, delta: _Delta, updates: list[Update]) -> None:
        if thought := delta.reasoning_content or delta.reasoning:
            self._think(thought, updates)
        if isinstance(delta.content, list):
            for piece in delta.content:
                thinking = piece.thinking
                if thought := thinking if isinstance(thinking, str) else "".join(item.text for item in thinking):
                    self._think(thought, updates)
                updates += self._tags.feed(self._characters.feed(piece.text))
        elif text := delta.content or delta.refusal:
            updates += self._tags.feed(self._characters.feed(text))

    def _think(self, thought: str, updates: list[Update]) -> None:
        updates += self._tags.close()  # A server that sets thoughts apart leaves none in the text.
        updates.append(Thought(self._characters.feed(thought)))

    def end_without_done(self) -> None:
        if not self.finish_reason:
            raise BackendError(Cause.DROPPED, "The response ended without a finish reason.")
        self.done = True

    def rest(self) -> Iterator[Update]:
        yield from self._tags.close()
        if usage := self._usage:
            yield Usage(
                usage.prompt_tokens or 0,
                usage.completion_tokens or 0,
                (usage.prompt_tokens_details or _Details()).cached_tokens or 0,
                (usage.completion_tokens_details or _Details()).reasoning_tokens or 0,
            )


def _parse(event: bytes) -> _Chunk:
    try:
        return _chunks.decode(event)
    except ValueError:
        try:  # msgspec refuses half of a surrogate pair, which a chunk may well end with.
            return msgspec.convert(json.loads(event), _Chunk, strict=False)
        except (ValueError, RecursionError):
            cut_short = event.startswith(b"{") and not event.endswith(b"}")
            cause = Cause.DROPPED if cut_short else Cause.UNREADABLE
            raise BackendError(cause, excerpt(event.decode(errors="replace"))) from None


class _Model(msgspec.Struct):
    id: str


class _Listing(msgspec.Struct):
    data: list[_Model] | None


def model_names(body: bytes) -> list[str]:
    try:
        listing = msgspec.json.decode(body, type=_Listing | list[_Model])
    except ValueError:
        raise BackendError(Cause.UNREADABLE, excerpt(body.decode(errors="replace"))) from None
    return sorted({model.id for model in (listing.data or () if isinstance(listing, _Listing) else listing)})
