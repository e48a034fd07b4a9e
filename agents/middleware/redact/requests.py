"""Every text of a request that a model would read, in the order in which it would."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from agents.middleware import arguments
from agents.parts import Data, File, Image, Native, Part, Text, Thought, ToolCall, ToolResult
from agents.pipeline import Request

Change = Callable[[str], str]


def rewritten(request: Request, change: Change) -> Request:
    return request.replace(
        instructions=change(request.instructions),
        tools=tuple(
            replace(tool, description=change(tool.description), schema=_strings(tool.schema, change))
            for tool in request.tools
        ),
        output_schema=_strings(request.output_schema, change),
        messages=tuple(
            replace(message, parts=tuple(_part(part, change) for part in message.parts)) for message in request.messages
        ),
    )


def _strings(node: Any, change: Change) -> Any:
    if isinstance(node, dict):
        return {key: _strings(value, change) for key, value in node.items()}
    if isinstance(node, list):
        return [_strings(value, change) for value in node]
    return change(node) if isinstance(node, str) else node


def _part(part: Part, change: Change) -> Part:
    match part:
        case Text(text) | Thought(text):
            return replace(part, text=change(text))
        case Data(text):
            return Data(arguments.rewrite(text, change))
        case ToolCall():
            return replace(part, arguments=arguments.rewrite(part.arguments, change))
        case ToolResult():
            images = tuple(replace(image, name=change(image.name)) for image in part.images)
            return replace(part, text=change(part.text), images=images)
        case File():
            return replace(part, name=change(part.name), text=change(part.text))
        case Image():
            return replace(part, name=change(part.name))
        case Native(value=value, origin=""):
            return replace(part, value=_strings(value, change))
    return part
