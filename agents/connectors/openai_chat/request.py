"""A request as the body of a Chat Completions call."""

import re
from collections.abc import Iterator, Set
from typing import TYPE_CHECKING

from agents.connectors.bodies import (
    Json,
    call_id,
    carried,
    function_tools,
    response_format,
    system_messages,
    tool_choice,
    turns,
    without_unset,
)
from agents.messages import Message
from agents.parts import Image, Native, Text, Thought, ToolCall, ToolResult
from agents.pipeline import Request

if TYPE_CHECKING:
    from agents.connectors.openai_chat import OpenAIChat

NAME = "openai-chat"
USAGE, BARE_TURNS, OLD_LIMIT = "usage", "turns without their thoughts", "max_tokens"

_IDS = {"any": re.compile(r"[\w.:-]{1,40}", re.ASCII), "nine characters": re.compile(r"[a-zA-Z0-9]{9}")}


def encode(settings: OpenAIChat, request: Request, without: Set[str]) -> Json:
    options = request.options
    return without_unset(
        model=request.model,
        messages=[*system_messages(request, NAME), *_messages(request, _IDS[settings.call_ids], BARE_TURNS in without)],
        stream=True,
        stream_options=None if USAGE in without else {"include_usage": True},
        temperature=options.temperature,
        **{"max_completion_tokens" if OLD_LIMIT in without else settings.token_limit_field: options.max_tokens},
        reasoning_effort=options.reasoning_effort,
        tools=function_tools(request),
        tool_choice=tool_choice(request, without),
        response_format=response_format(request),
    )


def _messages(request: Request, ids: re.Pattern[str], wants_thoughts: bool) -> Iterator[Json]:
    # Once it has tools to think about, DeepSeek insists on the thoughts of every turn, even another model's.
    wants_thoughts |= any("reasoning_content" in _native(call) for m in request.messages for call in m.calls[:1])
    for message in turns(request):
        if message.role == "tool":
            results = (part for part in message.parts if isinstance(part, ToolResult))
            yield from ({"role": "tool", "tool_call_id": call_id(r.id, ids), "content": r.text} for r in results)
            continue
        wire: Json = {"role": message.role, "content": _content(message)}
        if message.role == "assistant":
            if calls := message.calls:
                wire["content"] = wire["content"] or None
                wire["tool_calls"] = [_call(call, ids) for call in calls]
                wire |= without_unset(reasoning_details=_native(calls[0]).get("reasoning_details"))
            if wants_thoughts:
                wire["reasoning_content"] = "".join(part.text for part in message.parts if isinstance(part, Thought))
        yield wire


def _native(call: ToolCall) -> Json:
    return call.native.value if call.native else {}


def _call(call: ToolCall, ids: re.Pattern[str]) -> Json:
    function, extra = {"name": call.name, "arguments": call.arguments}, _native(call).get("extra_content")
    return without_unset(id=call_id(call.id, ids), type="function", function=function, extra_content=extra)


def _content(message: Message) -> str | list[Json]:
    """A plain string where that will do, since not every server takes a list."""
    content: list[Json] = []
    plain = True
    for part in carried(message, NAME):
        if isinstance(part, Text):
            content.append({"type": "text", "text": part.text})
        elif isinstance(part, Image | Native):
            content.append(
                part.value if isinstance(part, Native) else {"type": "image_url", "image_url": {"url": part.uri}}
            )
            plain = False
    return "\n\n".join([item["text"] for item in content]) if plain else content
