"""A Responses stream as updates."""

import json
from typing import Any

import msgspec

from agents.connectors.events import parse
from agents.connectors.failures import failure
from agents.connectors.openai_responses.request import NAME, output_limit
from agents.connectors.reader import Reader
from agents.connectors.text import storable
from agents.pipeline import Request
from agents.translation import translatable as _
from agents.updates import Notice, Usage


class _Content(msgspec.Struct):
    text: str | None = None
    refusal: str | None = None


class _Item(msgspec.Struct):
    type: str = ""
    id: str | None = None
    phase: str | None = None
    content: list[_Content] | None = None
    summary: list[_Content] | None = None
    encrypted_content: str | None = None
    call_id: str | None = None
    name: str | None = None
    arguments: Any = None
    result: Any = None
    output_format: str | None = None
    error: Any = None


class _Details(msgspec.Struct):
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None


class _Counts(msgspec.Struct):
    input_tokens: int | None = None
    output_tokens: int | None = None
    input_tokens_details: _Details | None = None
    output_tokens_details: _Details | None = None


class _Response(msgspec.Struct):
    model: str | None = None
    status: str | None = None
    output: list[_Item] | None = None
    usage: _Counts | None = None
    incomplete_details: dict[str, Any] | None = None
    error: Any = None


class _Event(msgspec.Struct, gc=False):
    type: str = ""
    delta: Any = None
    item: _Item | None = None
    response: _Response | None = None
    error: Any = None
    object: str | None = None


_events, _responses = (msgspec.json.Decoder(_Event, strict=False), msgspec.json.Decoder(_Response, strict=False))
_ENDS = ("response.completed", "response.incomplete", "response.failed")
_TEXT = ("response.output_text.delta", "response.refusal.delta")
_THOUGHT = ("response.reasoning_summary_text.delta", "response.reasoning_text.delta", "response.reasoning.delta")


class ResponsesReader(Reader):
    """Some servers stream no deltas, or no items, so each is also taken from what follows it if it was not seen."""

    connector = NAME

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._streamed: set[str] = set()
        """The types of the items whose words have gone out, and that are not done."""
        self._limit = output_limit(request)
        self._items_done = 0
        self._begun = False
        self._last = ""
        """The type of the item that spoke last, if its next words would run on from those."""
        self._gap = ""

    def read(self, event: bytes) -> None:
        found = parse(event, _events)
        if found.type in _TEXT and isinstance(found.delta, str):
            self._write("message", found.delta)
        elif found.type in _THOUGHT and isinstance(found.delta, str):
            self._write("reasoning", found.delta)
        elif found.type == "response.function_call_arguments.delta" and isinstance(found.delta, str):
            self.draft(found.delta)
        elif found.type == "response.reasoning_summary_part.added":
            self._gap = "\n\n"
        elif found.type == "response.output_item.added" and found.item:
            self._begin(found.item)
        elif found.type == "response.output_item.done" and found.item:
            self._finish(found.item)
        elif found.type in _ENDS and found.response:
            self._end(found.response, found.type.removeprefix("response."))
        elif found.object == "response":
            whole = parse(event, _responses)
            self._end(whole, whole.status or "")
        elif found.type == "error" or found.error:
            raise failure(json.loads(event))

    def _write(self, kind: str, text: str) -> None:
        if text:
            (self.say if kind == "message" else self.think)(self._gap + text if self._last == kind else text)
            self._last, self._gap = kind, ""
            self._streamed.add(kind)

    def _begin(self, item: _Item) -> None:
        self._begun, self._gap = True, "\n\n"
        if item.type == "message" and item.phase:
            self._keep({"phase": item.phase})
        elif item.type == "function_call":
            self.wait_for_call(item.name or "")
        elif item.type == "image_generation_call":
            self.wait_for(_("Drawing an image"))

    def _finish(self, item: _Item) -> None:
        if item.type not in self._streamed:
            if not self._begun:
                self._begin(item)
            pieces = [piece.text or piece.refusal or "" for piece in item.summary or item.content or ()]
            if item.type in ("message", "reasoning"):
                self._write(item.type, ("" if item.type == "message" else "\n\n").join(pieces))
        if item.type == "reasoning" and item.encrypted_content:
            summary = [{"type": "summary_text", "text": piece.text or ""} for piece in item.summary or ()]
            self._keep(
                {"type": "reasoning", "id": item.id, "summary": summary, "encrypted_content": item.encrypted_content}
            )
        elif item.type == "function_call":
            self.call(item.call_id or item.id, item.name or "", item.arguments)
        elif item.type == "image_generation_call" and isinstance(item.result, str):
            self.draw(item.result, f"image/{item.output_format or 'png'}")
            self._last = ""
        elif item.type == "image_generation_call":
            self.add(
                Notice(storable(f"An image could not be drawn. {failure(item.error).detail if item.error else ''}"))
            )
        self._streamed.discard(item.type)
        self._begun, self._items_done = False, self._items_done + 1

    def _keep(self, value: dict[str, Any]) -> None:
        self.keep(value)
        self._last = ""

    def _end(self, response: _Response, status: str) -> None:
        self.model = response.model or self.model
        if counts := response.usage:
            given, made = counts.input_tokens_details or _Details(), counts.output_tokens_details or _Details()
            self.usage = Usage(
                input_tokens=counts.input_tokens or 0,
                output_tokens=counts.output_tokens or 0,
                cached_tokens=given.cached_tokens or 0,
                reasoning_tokens=made.reasoning_tokens or 0,
                cache_write_tokens=given.cache_write_tokens or 0,
            )
        if response.error or status == "failed":
            raise failure(response.error or "The response failed, and the backend gave no reason.")
        for item in (response.output or [])[self._items_done :]:
            self._finish(item)
        reason = (response.incomplete_details or {}).get("reason")
        is_spent = self.usage and self._limit and self.usage.output_tokens >= self._limit  # Ollama calls that complete.
        is_cut = reason or is_spent or "incomplete" in (status, response.status)
        self.ending = "filtered" if reason == "content_filter" else "length" if is_cut else "stop"
        self.done = True
