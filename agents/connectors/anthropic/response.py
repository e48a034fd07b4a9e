"""A Messages stream as updates."""

import json
from dataclasses import dataclass, field
from typing import Any

import msgspec

from agents.connectors.anthropic.request import NAME
from agents.connectors.events import parse
from agents.connectors.failures import failure
from agents.connectors.reader import Ending, Reader
from agents.pipeline import Request
from agents.updates import Usage


class _Block(msgspec.Struct, gc=False):
    """A block as it begins, or a delta."""

    type: str = ""
    text: str | None = None
    thinking: str | None = None
    signature: str | None = None
    data: str | None = None
    id: str | None = None
    name: str | None = None
    input: Any = None
    partial_json: str | None = None
    stop_reason: str | None = None


class _Details(msgspec.Struct):
    thinking_tokens: int | None = None


class _Counts(msgspec.Struct):
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None
    output_tokens_details: _Details | None = None


class _Event(msgspec.Struct, gc=False):
    """An event, or a whole message."""

    type: str = ""
    index: int | None = None
    delta: _Block | None = None
    content_block: _Block | None = None
    message: _Event | str | None = None
    model: str | None = None
    content: list[_Block] | None = None
    stop_reason: str | None = None
    usage: _Counts | None = None
    error: Any = None


@dataclass
class _Open:
    block: _Block
    pieces: list[str] = field(default_factory=list)
    signature: str = ""


_events = msgspec.json.Decoder(_Event, strict=False)
_ENDINGS: dict[str, Ending] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "pause_turn": "length",
    "refusal": "filtered",
}


class AnthropicReader(Reader):
    connector = NAME

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._open: dict[int | None, _Open] = {}
        self._counts = _Counts()

    def read(self, event: bytes) -> None:
        found = parse(event, _events)
        if found.type == "content_block_delta" and found.delta:
            self._grow(found.index, found.delta)
        elif found.type == "content_block_start" and found.content_block:
            self._begin(found.index, found.content_block)
        elif found.type == "content_block_stop":
            self._close(found.index)
        elif found.type == "message_start" and isinstance(found.message, _Event):
            self._note(found.message)
        elif found.type in ("message_delta", "message"):
            for block in found.content or ():
                self._begin(None, block)
            self._note(found)
        elif found.type == "message_stop":
            self.done = True
        elif found.type == "error" or found.error:
            raise failure(json.loads(event))

    def conclude(self) -> None:
        for index in list(self._open):
            self._close(index)

    def _begin(self, index: int | None, block: _Block) -> None:
        self._close(index)
        self._open[index] = _Open(block)
        self._grow(index, block)
        if block.type == "tool_use":
            self.wait_for_call(block.name or "")

    def _grow(self, index: int | None, delta: _Block) -> None:
        if delta.text:
            self.say(delta.text)
            return
        self.think(delta.thinking or "")
        if begun := self._open.get(index):
            begun.pieces.append(self.hold(delta.thinking) if delta.thinking else self.draft(delta.partial_json or ""))
            begun.signature += self.hold(delta.signature or "")

    def _close(self, index: int | None) -> None:
        if not (begun := self._open.pop(index, None)):
            return
        block, text = begun.block, "".join(begun.pieces)
        if block.type == "tool_use":
            self.call(block.id, block.name or "", text or block.input)
        elif block.type == "thinking" and begun.signature:
            self.keep({"type": "thinking", "thinking": text, "signature": begun.signature})
        elif block.type == "redacted_thinking" and block.data:
            self.keep({"type": "redacted_thinking", "data": block.data})

    def _note(self, message: _Event) -> None:
        self.model = message.model or self.model
        if reason := message.stop_reason or (message.delta and message.delta.stop_reason):
            self.ending = _ENDINGS.get(reason, "stop")
        if message.usage:  # A later report is a running total, and may leave counts out.
            given = {name: count for name, count in msgspec.structs.asdict(message.usage).items() if count}
            counts = self._counts = msgspec.structs.replace(self._counts, **given)
            read, written = counts.cache_read_input_tokens or 0, counts.cache_creation_input_tokens or 0
            self.usage = Usage(
                input_tokens=(counts.input_tokens or 0) + read + written,
                output_tokens=counts.output_tokens or 0,
                cached_tokens=read,
                reasoning_tokens=(counts.output_tokens_details or _Details()).thinking_tokens or 0,
                cache_write_tokens=written,
            )
