"""What the request bodies of all APIs have in common."""

import hashlib
import re
from collections.abc import Iterator, Sequence, Set
from typing import Any

from agents.errors import BackendError, Cause
from agents.messages import Message
from agents.parts import Image, Native, Text, Thought, ToolCall, ToolResult, is_signed
from agents.pipeline import Request

Json = dict[str, Any]
Carried = Text | Thought | Image | Native | ToolCall | ToolResult

PLAIN_ID = re.compile(r"[a-zA-Z0-9_-]{1,40}")
FORCED_CALL = "forced call"


def without_unset(**fields: Any) -> Json:
    """Some models refuse even a null or an empty list."""
    return {name: value for name, value in fields.items() if value or (value is not None and value == 0)}


def system_text(request: Request, connector: str) -> str:
    """The instructions and any system message, as the one text that every API has a place for."""
    texts = [request.instructions]
    for part in request.messages[0].parts if request.messages[0].role == "system" else ():
        if not isinstance(part, Text):
            raise BackendError(Cause.UNSUPPORTED, f"{connector} carries only text in a system message.")
        texts.append(part.text)
    return "\n\n".join(filter(str.strip, texts))


def turns(request: Request) -> Sequence[Message]:
    return request.messages[request.messages[0].role == "system" :]


def carried(message: Message, connector: str) -> Iterator[Carried]:
    """The parts, without blank text, which several APIs refuse. A kind that no API has fails before the request."""
    for part in message.parts:
        if isinstance(part, Text):
            if part.text and not part.text.isspace():
                yield part
        elif isinstance(part, Carried) and not (isinstance(part, Native) and part.connector != connector):
            yield part
        else:
            kind = f"the content of {part.connector}" if isinstance(part, Native) else type(part).__name__
            raise BackendError(Cause.UNSUPPORTED, f"{connector} carries text, images and tool calls, not {kind}.")


def followed(parts: Iterator[Carried]) -> list[Carried]:
    """Without reasoning that led to nothing, as in a reply that was cut off. Its own API refuses that."""
    kept = list(parts)
    while kept and (isinstance(kept[-1], Thought) or is_signed(kept[-1])):
        kept.pop()
    return kept


def call_id(given: str, accepted: re.Pattern[str] = PLAIN_ID) -> str:
    """Another backend's id, as this one accepts it."""
    return given if accepted.fullmatch(given) else hashlib.sha256(given.encode()).hexdigest()[:9]


def system_messages(request: Request, connector: str) -> list[Json]:
    """For an API in which it is the first message."""
    return [{"role": "system", "content": text}] if (text := system_text(request, connector)) else []


def response_format(request: Request) -> Json | None:
    """In the form of Chat Completions. Not strict: that mode refuses any schema with an optional property."""
    schema = request.options.schema
    return {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}} if schema else None


def function_tools(request: Request) -> list[Json]:
    """In the form of Chat Completions, which Ollama has too."""
    tools = ({"name": tool.name, "description": tool.description, "parameters": tool.schema} for tool in request.tools)
    return [{"type": "function", "function": tool} for tool in tools]


def tool_choice(request: Request, without: Set[str]) -> str | None:
    return "required" if request.tools and request.options.must_call and FORCED_CALL not in without else None
