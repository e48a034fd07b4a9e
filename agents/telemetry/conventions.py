"""Every name that comes from OpenTelemetry's conventions for generative AI, as of version 1.41. They still move."""

from collections.abc import Iterator
from typing import Any, Literal
from urllib.parse import urlsplit

import msgspec

from agents.errors import BackendError
from agents.messages import Message
from agents.parts import Data, Text, Thought, ToolCall, ToolResult
from agents.pipeline import Request

Operation = Literal["invoke_agent", "chat", "moderate", "embeddings", "execute_tool"]
Attributes = dict[str, Any]

DURATION = "gen_ai.client.operation.duration"
FIRST_CHUNK = "gen_ai.client.operation.time_to_first_chunk"
TOKENS = "gen_ai.client.token.usage"
SECONDS_BUCKETS = [0.01 * 2**power for power in range(14)]
TOKEN_BUCKETS = [4**power for power in range(14)]

_DIMENSIONS = {
    *("gen_ai.operation.name", "gen_ai.provider.name", "gen_ai.request.model", "gen_ai.response.model"),
    *("gen_ai.agent.name", "gen_ai.tool.name", "server.address", "server.port", "error.type"),
}
_PROVIDERS = {
    "openai-chat": "openai",
    "openai-responses": "openai",
    "azure": "azure.ai.openai",
    "gemini": "gcp.gemini",
}
_USAGE = {
    "input_tokens": "gen_ai.usage.input_tokens",
    "output_tokens": "gen_ai.usage.output_tokens",
    "cached_tokens": "gen_ai.usage.cache_read.input_tokens",
    "cache_write_tokens": "gen_ai.usage.cache_creation.input_tokens",
    "reasoning_tokens": "gen_ai.usage.reasoning.output_tokens",
}


def opening(operation: Operation, request: Request) -> tuple[str, Attributes]:
    """A span's name and its first attributes."""
    known: Attributes = {"gen_ai.operation.name": operation, "gen_ai.agent.name": request.agent}
    if operation == "execute_tool" and (call := request.call):
        known |= {"gen_ai.tool.name": call.name, "gen_ai.tool.call.id": call.id, "gen_ai.tool.type": "function"}
        return f"{operation} {call.name}", known
    use = getattr(request.connector, "use", "") or "custom"
    known |= {"gen_ai.provider.name": _PROVIDERS.get(use, use), "gen_ai.request.model": request.model}
    if operation == "invoke_agent":
        return f"{operation} {request.agent}", known
    address = urlsplit(getattr(request.connector, "base_url", ""))
    optional = {
        "server.address": address.hostname,
        "server.port": address.port or {"https": 443, "http": 80}.get(address.scheme),
        "gen_ai.request.temperature": request.options.temperature,
        "gen_ai.request.max_tokens": request.options.max_tokens,
        "gen_ai.output.type": "json" if request.options.schema else None,
    }
    return f"{operation} {request.model}", known | {key: value for key, value in optional.items() if value is not None}


def ending(reply: Message, error: Exception | None) -> Attributes:
    """An error's message may quote the conversation, so only its kind is told."""
    about = reply.metadata
    known: Attributes = {_USAGE[name]: count for name, count in about.get("usage", {}).items()}
    if about.get("model"):
        known |= {"gen_ai.response.model": about["model"], "gen_ai.response.finish_reasons": [_finish(reply)]}
    if error:
        known["error.type"] = str(error.cause) if isinstance(error, BackendError) else type(error).__name__
    elif about.get("finish") == "failed":
        known["error.type"] = "tool_error"
    return known


def is_failure(attributes: Attributes) -> bool:
    return "error.type" in attributes


def dimensions(attributes: Attributes) -> Attributes:
    """Those with few enough values for a metric."""
    return {key: value for key, value in attributes.items() if key in _DIMENSIONS}


def token_counts(attributes: Attributes) -> Iterator[tuple[int, Attributes]]:
    for kind in ("input", "output"):
        if (count := attributes.get(_USAGE[f"{kind}_tokens"])) is not None:
            yield count, dimensions(attributes) | {"gen_ai.token.type": kind}


def content(request: Request, reply: Message) -> Attributes:
    values = {
        "gen_ai.system_instructions": [{"type": "text", "content": request.instructions}],
        "gen_ai.input.messages": [{"role": m.role, "parts": list(_parts(m))} for m in request.messages],
        "gen_ai.output.messages": [
            {"role": "assistant", "parts": list(_parts(reply)), "finish_reason": _finish(reply)}
        ],
    }
    return {key: msgspec.json.encode(value).decode() for key, value in values.items()}


def _finish(reply: Message) -> str:
    reason: str = reply.metadata.get("finish", "error")
    if reason == "stop" and isinstance(reply.last, ToolCall):
        return "tool_call"
    return "content_filter" if reason == "filtered" else reason


def _parts(message: Message) -> Iterator[Attributes]:
    """Without images."""
    for part in message.parts:
        match part:
            case Text(text) | Data(text):
                yield {"type": "text", "content": text}
            case Thought(text):
                yield {"type": "reasoning", "content": text}
            case ToolCall():
                yield {"type": "tool_call", "id": part.id, "name": part.name, "arguments": part.arguments}
            case ToolResult():
                yield {"type": "tool_call_response", "id": part.id, "response": part.text}
