"""A request as the body of a Messages call."""

from collections.abc import Iterator, Set
from typing import TYPE_CHECKING

import msgspec

from agents.connectors.anthropic.abilities import Abilities
from agents.connectors.anthropic.schemas import enforceable
from agents.connectors.bodies import Json, call_id, carried, followed, system_text, turns, without_unset
from agents.messages import Message
from agents.parts import Image, Native, Text, ToolCall, ToolResult
from agents.pipeline import Request

if TYPE_CHECKING:
    from agents.connectors.anthropic import Anthropic

NAME = "anthropic"
ADAPTIVE, BINDING, CACHE, DISPLAY, LONG = "adaptive thinking", "block binding", "cache", "display", "long replies"

MIN_BUDGET = 1024
_BUDGETS = {"minimal": MIN_BUDGET, "low": 2048, "medium": 8192, "high": 16_384}  # For models without adaptive thinking.


def encode(settings: Anthropic, abilities: Abilities, request: Request, without: Set[str]) -> Json:
    options = request.options
    max_tokens = options.max_tokens or abilities.max_tokens or (8192 if LONG in without else 32_000)
    effort = options.reasoning_effort
    guessed = {"enabled", "disabled"} | (set() if ADAPTIVE in without else {"adaptive"})
    thinking = _thinking(effort, guessed if abilities.thinking is None else abilities.thinking, max_tokens)
    is_off = thinking.get("type") in ("disabled", "between_tools")
    if thinking and not is_off:
        # New models bind a thought to all that came before it, which trimming the history or the date changes.
        binding = None if BINDING in without else {"prefix_mismatch_behavior": "drop_block"}
        thinking |= without_unset(display=None if DISPLAY in without else "summarized", block_binding=binding)
    is_cached = settings.cache != "off" and request.purpose == "reply" and CACHE not in without
    cache = {"cache_control": {"type": "ephemeral", "ttl": settings.cache}} if is_cached else {}
    level = "low" if effort in ("none", "minimal") else effort
    system = system_text(request, NAME)
    return without_unset(
        model=request.model,
        max_tokens=max_tokens,
        messages=[_message(message.unsigned() if is_off else message) for message in turns(request)],
        # The mark at the top follows the conversation. This one keeps the tools and instructions for the next one too.
        system=system and [{"type": "text", "text": system, **cache}],
        **cache,
        stream=True,
        thinking=thinking,
        tools=[{"name": t.name, "description": t.description, "input_schema": t.schema} for t in request.tools],
        output_config=without_unset(
            effort=level if thinking.get("type") == "adaptive" else None,
            format=options.schema and {"type": "json_schema", "schema": enforceable(options.schema)},
        ),
    )


def _thinking(effort: str | None, types: Set[str], max_tokens: int) -> Json:
    if effort == "none" and (off := next((kind for kind in ("disabled", "between_tools") if kind in types), None)):
        return {"type": off}
    if "adaptive" in types and not (effort and effort.isdecimal()):
        return {"type": "adaptive"}
    if effort and "enabled" in types and max_tokens > MIN_BUDGET:
        budget = int(effort) if effort.isdecimal() else _BUDGETS.get(effort, max_tokens)
        return {"type": "enabled", "budget_tokens": max(min(budget, max_tokens * 3 // 4), MIN_BUDGET)}
    return {"type": "adaptive"} if "adaptive" in types else {}


def _message(message: Message) -> Json:
    return {
        "role": "assistant" if message.role == "assistant" else "user",
        "content": list(_blocks(message)),
    }


def _blocks(message: Message) -> Iterator[Json]:
    for part in followed(carried(message, NAME)):
        if isinstance(part, Text):
            yield {"type": "text", "text": part.text}
        elif isinstance(part, Image):
            inline = {"type": "base64", "media_type": part.media_type, "data": part.data}
            yield {"type": "image", "source": {"type": "url", "url": part.url} if part.url else inline}
        elif isinstance(part, ToolCall):
            yield {"type": "tool_use", "id": call_id(part.id), "name": part.name, "input": msgspec.Raw(part.arguments)}
        elif isinstance(part, ToolResult):
            failed = part.outcome != "done"
            yield {"type": "tool_result", "tool_use_id": call_id(part.id), "content": part.text, "is_error": failed}
        elif isinstance(part, Native):
            yield part.value
