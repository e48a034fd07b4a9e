"""A Chat Completions response as updates."""

import base64
import json
from collections.abc import AsyncIterator, Iterator
from typing import Any, Literal

from agents.connectors.events import Events
from agents.connectors.failures import failure
from agents.connectors.openai_chat.calls import Calls
from agents.connectors.openai_chat.chunks import Counts, Delta, Details, parse
from agents.connectors.text import Characters, ThinkTags
from agents.errors import BackendError, Cause
from agents.parts import Image, Thought, ToolCall, Update
from agents.pipeline import Stream
from agents.updates import Finish, Progress, Usage, coalesce

_ENDINGS: dict[str, Literal["length", "filtered"]] = {
    "length": "length",
    "max_tokens": "length",
    "model_length": "length",
    "content_filter": "filtered",
}
_BROKEN_ENDINGS = ("error", "abort", "insufficient_system_resource")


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
    for call in reply.calls():
        yield call
    yield Finish(_ENDINGS.get(reply.finish_reason, "stop"), reply.model)


class _Reply:
    def __init__(self, model: str) -> None:
        self.model = self._asked = model
        self.done = False
        self.finish_reason = ""
        self._usage: Counts | None = None
        self._characters, self._tags = Characters(), ThinkTags()
        self._calls = Calls()
        self._native: dict[str, Any] = {}

    def read(self, event: bytes, updates: list[Update]) -> None:
        if event == b"[DONE]":
            self.done = True
            return
        chunk = parse(event)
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
        if chunk.error and self._calls.add_refused(chunk.error):
            self.done = True
        elif chunk.error or chunk.object == "error":
            raise failure(json.loads(event))

    def _read_delta(self, delta: Delta, updates: list[Update]) -> None:
        if thought := delta.reasoning_content or delta.reasoning:
            self._think(thought, updates)
        if delta.reasoning_content is not None:
            self._native["reasoning_content"] = True
        if delta.reasoning_details:
            _merge_details(self._native.setdefault("reasoning_details", []), delta.reasoning_details)
        if isinstance(delta.content, list):
            for piece in delta.content:
                thinking = piece.thinking
                if thought := thinking if isinstance(thinking, str) else "".join(item.text for item in thinking):
                    self._think(thought, updates)
                updates += self._tags.feed(self._characters.feed(piece.text))
        elif text := delta.content or delta.refusal:
            updates += self._tags.feed(self._characters.feed(text))
        if delta.images:
            updates += [*self._tags.close(), *(_image(image.image_url.url) for image in delta.images)]
        for fragment in delta.tool_calls or ():
            updates.append(Progress(f"Preparing a call to {self._calls.add(fragment)[:64] or 'a tool'}"))

    def _think(self, thought: str, updates: list[Update]) -> None:
        updates += self._tags.close()  # A server that sets thoughts apart leaves none in the text.
        updates.append(Thought(self._characters.feed(thought)))

    def end_without_done(self) -> None:
        if not self.finish_reason:
            raise BackendError(Cause.DROPPED, "The response ended without a finish reason.")
        self.done = True

    def calls(self) -> list[ToolCall]:
        return self._calls.finished(self._asked, self._native)

    def rest(self) -> Iterator[Update]:
        yield from self._tags.close()
        if usage := self._usage:
            yield Usage(
                usage.prompt_tokens or 0,
                usage.completion_tokens or 0,
                (usage.prompt_tokens_details or Details()).cached_tokens or 0,
                (usage.completion_tokens_details or Details()).reasoning_tokens or 0,
            )


def _merge_details(details: list[dict[str, Any]], pieces: list[dict[str, Any]]) -> None:
    """OpenRouter streams each block of reasoning in pieces, the signature last, and wants whole blocks back."""
    for piece in pieces:
        last = details[-1] if details else {}
        key = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(str(piece.get("type")))
        if key and (last.get("type"), last.get("index")) == (piece["type"], piece.get("index")):
            text = f"{last.get(key) or ''}{piece.get(key) or ''}"
            last |= {name: value for name, value in piece.items() if value} | {key: text}
        else:
            details.append(piece)


def _image(url: str) -> Image:
    media_type, is_inline, data = url.removeprefix("data:").partition(";base64,")
    try:
        return Image(data=base64.b64decode(data), media_type=media_type) if is_inline else Image(url)
    except ValueError:
        raise BackendError(Cause.UNREADABLE, "An image in the reply is neither a URL nor base64.") from None
