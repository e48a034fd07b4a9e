"""A request as the body of a Chat Completions call."""

import hashlib
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import msgspec

from agents.errors import BackendError, Cause
from agents.messages import Message
from agents.parts import Image, Text, Thought, ToolCall, ToolResult
from agents.pipeline import Request
from agents.tool import accepted_name

if TYPE_CHECKING:
    from agents.connectors.openai_chat import OpenAIChat

Json = dict[str, Any]

_IDS = {"any": re.compile(r"[\w.:-]{1,40}", re.ASCII), "nine characters": re.compile(r"[a-zA-Z0-9]{9}")}


def encode(request: Request, settings: "OpenAIChat") -> bytes:
    options = request.options
    tools = [{"name": t.name, "description": t.description, "parameters": t.schema} for t in request.tools]
    # Not strict: that mode refuses any schema with an optional property.
    output = {"type": "json_schema", "json_schema": {"name": "reply", "schema": options.schema}}
    optional = {
        "temperature": options.temperature,
        settings.token_limit_field: options.max_tokens,
        "reasoning_effort": options.reasoning_effort,
        "tools": [{"type": "function", "function": tool} for tool in tools] or None,
        "response_format": output if options.schema else None,
    }
    system = [{"role": "system", "content": request.instructions}] if request.instructions else []
    return msgspec.json.encode(
        {
            "model": request.model,
            "messages": [*system, *_messages(request, _IDS[settings.call_ids])],
            "stream": True,
            "stream_options": {"include_usage": True},
            **{name: value for name, value in optional.items() if value is not None},
        }
    )


def _messages(request: Request, ids: re.Pattern[str]) -> Iterator[Json]:
    wants_thoughts = False
    for message in request.messages:
        if message.role == "tool":
            results = (part for part in message.parts if isinstance(part, ToolResult))
            yield from ({"role": "tool", "tool_call_id": _id(r.id, ids), "content": r.text} for r in results)
            continue
        wire: Json = {"role": message.role, "content": _content(message)}
        if message.role == "assistant":
            if calls := message.calls:
                # What a backend wants back, any other would refuse.
                native = calls[0].native if calls[0].native.get("model") == request.model else {}
                wire["content"] = wire["content"] or None
                wire["tool_calls"] = [_call(call, ids, own=bool(native)) for call in calls]
                wants_thoughts = wants_thoughts or "reasoning_content" in native
                if "reasoning_details" in native:
                    wire["reasoning_details"] = native["reasoning_details"]
            if wants_thoughts:  # DeepSeek insists, from its first call on.
                wire["reasoning_content"] = "".join(part.text for part in message.parts if isinstance(part, Thought))
        yield wire


def _call(call: ToolCall, ids: re.Pattern[str], *, own: bool) -> Json:
    """A server may refuse its own malformed call when it gets it back. The result says what was wrong with it."""
    try:
        arguments = call.arguments if isinstance(msgspec.json.decode(call.arguments), dict) else "{}"
    except (ValueError, RecursionError):
        arguments = "{}"
    name = accepted_name(call.name) or "unnamed"
    extra = {"extra_content": call.native["extra_content"]} if own and "extra_content" in call.native else {}
    return {"id": _id(call.id, ids), "type": "function", "function": {"name": name, "arguments": arguments}, **extra}


def _id(call_id: str, accepted: re.Pattern[str]) -> str:
    return call_id if accepted.fullmatch(call_id) else hashlib.sha256(call_id.encode()).hexdigest()[:9]


def _content(message: Message) -> str | list[Json]:
    """A plain string where that will do, since not every server takes a list."""
    content: list[Json] = []
    plain = True
    for part in message.parts:
        if isinstance(part, Text):
            content.append({"type": "text", "text": part.text})
        elif isinstance(part, Image):
            content.append({"type": "image_url", "image_url": {"url": part.uri}})
            plain = False
        elif not isinstance(part, Thought | ToolCall):
            problem = f"openai-chat carries text, images and tool calls, not {type(part).__name__}."
            raise BackendError(Cause.UNSUPPORTED, problem)
    return message.text if plain else content
