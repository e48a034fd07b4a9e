"""One call to a tool, through the function middleware. Its stream yields text and images, which become the result."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import aclosing
from functools import partial
from typing import Any

import msgspec

from agents import tokens
from agents.cuts import shortened
from agents.nesting import shallow
from agents.parts import Image, Text, ToolCall, ToolResult, Update
from agents.pipeline import Handler, Request, Stream, chain
from agents.tool import Tool, ToolError
from agents.updates import Finish, Notice, SideUsage

MAX_IMAGES = 10

logger = logging.getLogger(__name__)


async def call_tool(
    request: Request, call: ToolCall, max_characters: int, max_tokens: int | None
) -> tuple[ToolResult, list[Update]]:
    """The result, and what else the reply gets. A tool's failure is a result; a middleware's exception is raised."""
    async with aclosing(chain(request.function_middleware, _traced, request.replace(call=call))) as stream:
        updates = [update async for update in stream]
    text = "".join([update.text for update in updates if isinstance(update, Text)])
    images = [update for update in updates if isinstance(update, Image)]
    text = text.encode(errors="replace").decode()  # Half of a surrogate pair cannot be stored.
    if max_tokens:
        max_characters = min(max_characters, tokens.as_characters(max_tokens, text))
    if len(kept := shortened(text, max_characters)) < len(text):
        text = f"{kept}\n[Cut off after {len(kept):,} of {len(text):,} characters.]"
    if len(images) > MAX_IMAGES:
        text += f"\n[Only the first {MAX_IMAGES} of {len(images)} images are kept.]"
    result = ToolResult(call.id, text, "failed" if Finish("failed") in updates else "done", tuple(images[:MAX_IMAGES]))
    return result, [update for update in updates if isinstance(update, Notice | SideUsage)]


def prepare(request: Request, call: ToolCall) -> tuple[Tool, dict[str, object]]:
    """The tool and its arguments, or a `ToolError` from which the model can mend its call."""
    tool = next((tool for tool in request.tools if tool.name == call.name), None)
    if not tool:
        names = ", ".join(tool.name for tool in request.tools) or "none"
        raise ToolError(f"There is no tool named {call.name!r}. The tools are: {names}.")
    try:
        return tool, tool.parse(shallow(call.arguments))
    except ValueError as error:
        raise ToolError(f"The arguments are not valid: {error}") from None


def _traced(request: Request) -> Stream:
    assert request.call
    run: Handler = partial(request.telemetry.observe, "execute_tool", _run) if request.telemetry else _run
    return request.step.enter("tool", request.call.name, run, request) if request.step else run(request)


async def _run(request: Request) -> Stream:
    assert request.call
    deadline = asyncio.timeout(None)
    try:
        tool, arguments = prepare(request, request.call)
        async with asyncio.timeout(tool.timeout) as deadline:
            updates = _as_updates(await tool.run(arguments, request))
    except ToolError as error:
        updates = [Text(str(error)), Finish("failed")]
    except (Exception, asyncio.CancelledError) as error:
        if (task := asyncio.current_task()) and task.cancelling():  # Otherwise the tool was cancelled from within.
            raise
        if deadline.expired():
            problem = f"The tool did not finish within {tool.timeout:g} s. It may have taken effect all the same."
        else:
            # Its message may hold a key or a path, so the model does not get that.
            logger.warning("The tool %s failed.", request.call.name, exc_info=True)
            problem = f"The tool failed with {type(error).__name__}."
        updates = [Text(problem), Finish("failed")]
    for update in updates:
        yield update


def _as_updates(value: object) -> list[Update]:
    if isinstance(value, str):
        return [Text(value)]
    items: Sequence[Any] = value if isinstance(value, list | tuple) and value else [value]
    if all(isinstance(item, Text | Image | Notice | SideUsage | Finish) for item in items):
        return list(items)
    return [Text(msgspec.json.encode(value, enc_hook=str).decode())]
