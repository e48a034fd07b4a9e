"""A request as the body of a call to `/api/chat`."""

from collections.abc import Iterator, Set
from typing import TYPE_CHECKING

import msgspec

from agents.connectors.bodies import Json, carried, function_tools, system_messages, turns, without_unset
from agents.parts import Image, Native, Text, Thought, ToolCall, ToolResult
from agents.pipeline import Request

if TYPE_CHECKING:
    from agents.connectors.ollama import Ollama

NAME = "ollama"


def encode(settings: Ollama, request: Request, without: Set[str]) -> Json:
    options = request.options
    return without_unset(
        model=request.model,
        messages=[*system_messages(request, NAME), *_messages(request)],
        # By default, Ollama drops what does not fit without a word: old messages, and then the start of the prompt.
        truncate=False,
        shift=False,
        options=without_unset(
            num_ctx=request.context_tokens or settings.context_tokens,
            num_predict=options.max_tokens,
            temperature=options.temperature,
        ),
        think=False if options.reasoning_effort == "none" else options.reasoning_effort,
        tools=function_tools(request),
        format=options.schema,
    )


def _messages(request: Request) -> Iterator[Json]:
    names: dict[str, str] = {}
    for message in turns(request):
        wire: Json = {"role": message.role, "content": ""}
        for part in carried(message, NAME):
            if isinstance(part, Text):
                wire["content"] += f"\n\n{part.text}" if wire["content"] else part.text
            elif isinstance(part, Thought):
                wire["thinking"] = wire.get("thinking", "") + part.text
            elif isinstance(part, Image):
                wire.setdefault("images", []).append(part.data)
            elif isinstance(part, ToolCall):
                names[part.id] = part.name
                function = {"name": part.name, "arguments": msgspec.Raw(part.arguments)}
                wire.setdefault("tool_calls", []).append({"id": part.id, "function": function})
            elif isinstance(part, ToolResult):
                yield {"role": "tool", "content": part.text, "tool_name": names[part.id], "tool_call_id": part.id}
            elif isinstance(part, Native):
                wire |= part.value
        if message.role != "tool":
            yield wire
