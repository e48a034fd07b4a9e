"""A Chat Completions response as updates."""

import json
from typing import Any

from agents.connectors.events import parse
from agents.connectors.failures import failure, second_choice
from agents.connectors.openai_chat.calls import Calls, Fragment
from agents.connectors.openai_chat.chunks import Counts, Delta, Details, chunks
from agents.connectors.openai_chat.request import NAME
from agents.connectors.reader import Ending, Reader
from agents.connectors.text import storable
from agents.errors import BackendError, Cause
from agents.parts import Image
from agents.pipeline import Request
from agents.updates import Usage

_ENDINGS: dict[str, Ending] = {
    "length": "length",
    "max_tokens": "length",
    "model_length": "length",
    "content_filter": "filtered",
    "sensitive": "filtered",
}
_BROKEN_ENDINGS = ("error", "abort", "network_error", "insufficient_system_resource")


class ChatReader(Reader):
    connector = NAME
    has_think_tags = True

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._calls = Calls(self.draft)
        self._native: dict[str, Any] = {}
        """What the model wants back of the whole answer. The first call carries it."""

    def read(self, event: bytes) -> None:
        chunk = parse(event, chunks)
        self.model = chunk.model or self.model
        if chunk.usage:  # Some servers send running totals: the last one counts.
            self.usage = usage_of(chunk.usage)
        for choice in chunk.choices or ():
            if choice.index:
                raise second_choice()
            if delta := choice.delta or choice.message:
                self._read_delta(delta)
            if choice.error or (choice.finish_reason in _BROKEN_ENDINGS and not chunk.error):
                raise failure(choice.error or f"The backend ended the reply with {choice.finish_reason!r}.")
            if choice.finish_reason and self.ending in (None, "stop"):  # A gateway may add a `stop` of its own.
                self.ending = _ENDINGS.get(choice.finish_reason.lower(), "stop")
            elif choice.message and not choice.delta:
                self.ending = self.ending or "stop"
        if chunk.error and self._calls.add_refused(chunk.error):
            self.done = True
        elif chunk.error or chunk.object == "error":
            raise failure(json.loads(event))

    def _read_delta(self, delta: Delta) -> None:
        if thought := delta.reasoning_content or delta.reasoning:
            self.think(thought)
        if delta.reasoning_content is not None:
            self._native["reasoning_content"] = True
        if delta.reasoning_details:
            _merge_details(self._native.setdefault("reasoning_details", []), delta.reasoning_details)
        if isinstance(delta.content, list):
            for piece in delta.content:
                thinking = piece.thinking or ""
                self.think(thinking if isinstance(thinking, str) else "".join(item.text or "" for item in thinking))
                self.say(piece.text or "")
        elif text := delta.content or delta.refusal:
            self.say(text)
        for image in delta.images or ():
            self.add(_image(image.image_url.url))
        for fragment in delta.tool_calls or ([Fragment(function=delta.function_call)] if delta.function_call else ()):
            self.wait_for_call(self._calls.add(fragment))

    def conclude(self) -> None:
        for index, call in enumerate(self._calls.begun):
            extra = {"extra_content": call.extra_content} if call.extra_content else {}
            self.call(call.id, call.name, "".join(call.pieces), extra if index else self._native | extra)


def usage_of(counts: Counts) -> Usage:
    given, made = counts.prompt_tokens_details or Details(), counts.completion_tokens_details or Details()
    prompt = counts.prompt_tokens or 0
    return Usage(
        input_tokens=prompt,
        # xAI and Gemini count reasoning only in the total.
        output_tokens=max(counts.completion_tokens or 0, (counts.total_tokens or 0) - prompt if prompt else 0),
        cached_tokens=min(given.cached_tokens or counts.prompt_cache_hit_tokens or 0, prompt),
        reasoning_tokens=made.reasoning_tokens or 0,
        cache_write_tokens=given.cache_write_tokens or 0,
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
    try:
        return Image(storable(url))
    except ValueError:
        raise BackendError(Cause.UNREADABLE, "An image in the reply is neither a URL nor base64.") from None
