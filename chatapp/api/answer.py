"""A run's updates as a chat completion, piece by piece or whole."""

import secrets
import time
from collections.abc import Sequence
from typing import Any

from msgspec.structs import asdict, replace

from agents import Data, Message, Thought, ToolCall, ToolResult, Update, Usage, calls, fold
from agents.updates import citations
from chatapp.api.deltas import Deltas, joined

Json = dict[str, Any]

_REASONS = {"length": "length", "filtered": "content_filter"}


class Answer:
    def __init__(self, model: str, *, is_structured: bool) -> None:
        self._head = {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time()), "model": model}
        self._is_structured = is_structured
        self._updates: list[Update] = []
        self._deltas = Deltas()
        self.reply = Message(model)
        """It is whole after `conclude`."""

    def add(self, update: Update) -> Json | None:
        """The delta to send for it, if any. Structured output comes at the end, since it may need a repair."""
        self._updates.append(update)
        is_withheld = self._is_structured and not isinstance(update, Thought)
        return None if is_withheld else self._deltas.of(update)

    def conclude(self, most_calls: int | None) -> None:
        """The caller's calls get ids of our own, since a backend may give the same ones in every conversation."""
        reply = fold(self.reply, self._updates)
        waiting = calls.waiting(reply)
        renamed = {call.id: replace(call, id=f"call_{secrets.token_hex(12)}") for call in waiting[:most_calls]}
        parts = (
            renamed.get(part.id) if isinstance(part, ToolCall) and part in waiting else part for part in reply.parts
        )
        self.reply = replace(reply, parts=tuple(part for part in parts if part is not None))

    @property
    def finish_reason(self) -> str:
        if calls.waiting(self.reply):
            return "tool_calls"
        return _REASONS.get(self.reply.metadata.get("finish", ""), "stop")

    def chunk(self, delta: Json, finish_reason: str | None = None) -> Json:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return {**self._head, "object": "chat.completion.chunk", "choices": [choice]}

    def last_chunks(self, used: Sequence[Usage] | None) -> list[Json]:
        chunks = [self.chunk({"content": self._content()})] if self._is_structured and self._content() else []
        chunks += [self.chunk({"tool_calls": [{"index": at, **call}]}) for at, call in enumerate(self._calls())]
        chunks += [self.chunk(self._extension(), self.finish_reason)]
        return chunks if used is None else [*chunks, self.chunk({}) | {"choices": [], "usage": _usage(used)}]

    def whole(self, used: Sequence[Usage]) -> Json:
        made, thoughts = self._calls(), joined(self.reply.parts, "reasoning_content")
        message: Json = {"role": "assistant", "content": self._content() or (None if made else ""), "refusal": None}
        message |= {key: value for key, value in {"tool_calls": made, "reasoning_content": thoughts}.items() if value}
        choice = {
            "index": 0,
            "message": message | self._extension(),
            "finish_reason": self.finish_reason,
            "logprobs": None,
        }
        return {
            **self._head,
            "object": "chat.completion",
            "choices": [choice],
            "usage": _usage(used),
        }

    def _content(self) -> str:
        """Of structured output, not what the model said before its last tool calls."""
        parts = self.reply.parts
        if self._is_structured and isinstance(data := self.reply.last, Data):
            return data.text
        ends = [at for at, part in enumerate(parts) if isinstance(part, ToolResult) and self._is_structured]
        return joined(parts[max(ends, default=0) :], "content")

    def _calls(self) -> list[Json]:
        return [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in calls.waiting(self.reply)
        ]

    def _extension(self) -> Json:
        """What the chat would show beside the reply."""
        results = {part.id: part for part in self.reply.parts if isinstance(part, ToolResult)}
        ran = [
            {"name": call.name, "outcome": result.outcome}
            | ({"reason": result.text} if result.outcome == "denied" else {})
            for call in self.reply.calls
            if (result := results.get(call.id))
        ]
        about = {
            "tool_calls": ran,
            "notices": self.reply.metadata.get("notices"),
            "omitted_messages": self.reply.metadata.get("window", {}).get("omitted"),
            "citations": list(map(asdict, citations(self.reply))),
        }
        return {"parley": told} if (told := {key: value for key, value in about.items() if value}) else {}


def _usage(used: Sequence[Usage]) -> Json:
    """Of every call that the run made."""
    total = {name: sum(getattr(usage, name) for usage in used) for name in Usage.__struct_fields__}
    return {
        "prompt_tokens": total["input_tokens"],
        "completion_tokens": total["output_tokens"],
        "total_tokens": total["input_tokens"] + total["output_tokens"],
        "prompt_tokens_details": {"cached_tokens": total["cached_tokens"]},
        "completion_tokens_details": {"reasoning_tokens": total["reasoning_tokens"]},
    }
