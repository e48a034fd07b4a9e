"""A request as the body of a Responses call."""

from collections.abc import Iterator, Set
from typing import TYPE_CHECKING

from agents.connectors.bodies import Json, call_id, carried, followed, system_text, tool_choice, turns, without_unset
from agents.messages import Message
from agents.parts import Image, Native, Text, ToolCall, ToolResult
from agents.pipeline import Request

if TYPE_CHECKING:
    from agents.connectors.openai_responses import OpenAIResponses

NAME = "openai-responses"
ENCRYPTED, SUMMARY = "encrypted reasoning", "reasoning summary"
MIN_OUTPUT_TOKENS = 16


def encode(settings: OpenAIResponses, request: Request, without: Set[str]) -> Json:
    options = request.options
    # Not strict, which is the default here: that mode refuses any schema with an optional property.
    tools: list[Json] = [
        {"type": "function", "name": t.name, "description": t.description, "parameters": t.schema, "strict": False}
        for t in request.tools
    ]
    if settings.draws and request.purpose == "reply" and not request.output_schema:
        tools.append({"type": "image_generation"})
    output = {"type": "json_schema", "name": "reply", "schema": options.schema, "strict": False}
    thinks = options.reasoning_effort != "none"
    return without_unset(
        model=request.model,
        input=[item for message in turns(request) for item in _ITEMS[message.role](message)],
        instructions=system_text(request, NAME),
        stream=True,
        store=False,
        include=None if ENCRYPTED in without else ["reasoning.encrypted_content"],
        reasoning=without_unset(
            effort=options.reasoning_effort, summary="auto" if thinks and SUMMARY not in without else None
        ),
        temperature=options.temperature,
        max_output_tokens=output_limit(request),
        tools=tools,
        tool_choice=tool_choice(request, without),
        text=options.schema and {"format": output},
    )


def output_limit(request: Request) -> int | None:
    return request.options.max_tokens and max(request.options.max_tokens, MIN_OUTPUT_TOKENS)


def _user(message: Message) -> Iterator[Json]:
    content: list[Json] = []
    for part in carried(message, NAME):
        if isinstance(part, Text):
            content.append({"type": "input_text", "text": part.text})
        elif isinstance(part, Image):
            content.append({"type": "input_image", "image_url": part.uri, "detail": "auto"})
        elif isinstance(part, Native):
            content.append(part.value)
    yield {"role": "user", "content": content}


def _assistant(message: Message) -> Iterator[Json]:
    """Without the ids of messages and calls, which the service would look for in what it has stored."""
    phase: Json = {}
    for part in followed(carried(message, NAME)):
        if isinstance(part, Text):
            yield {"role": "assistant", "content": part.text, **phase}
            phase = {}
        elif isinstance(part, ToolCall):
            yield {"type": "function_call", "call_id": call_id(part.id), "name": part.name, "arguments": part.arguments}
        elif isinstance(part, Native) and part.value.keys() == {"phase"}:
            phase = part.value
        elif isinstance(part, Native):
            yield part.value


def _tool(message: Message) -> Iterator[Json]:
    for part in message.parts:
        if isinstance(part, ToolResult):
            yield {"type": "function_call_output", "call_id": call_id(part.id), "output": part.text}


_ITEMS = {"user": _user, "assistant": _assistant, "tool": _tool}
