"""The agent with what a request adds to it: tools, a schema and options. What its admin has set stays."""

import asyncio
from typing import Any

import msgspec
from msgspec.structs import replace

from agents import Agent, Options, Output, Request, Team, Tool, ToolError
from agents.nesting import shallow
from chatapp.api import schemas
from chatapp.api.errors import ApiError
from chatapp.api.protocol import Body, Function, Offered

MUST_CALL = "Answer by calling a tool."


async def tailored(agent: Agent | Team, body: Body, ignored: list[str]) -> Agent | Team:
    """The options that have no effect are added to `ignored`."""
    tools, output = _tools(body), await _output(body)
    if isinstance(agent, Team):
        if tools or output:
            param = "tools" if tools else "response_format"
            raise ApiError(f"{agent.name} is a team, and takes no {param}. Ask one of its members.", param)
        return replace(agent, members=[replace(m, options=_options(m, body, ignored)) for m in agent.members])
    if tools and not getattr(agent.connector, "takes_tools", True):
        raise ApiError(f"{agent.name} cannot use tools.", "tools")
    if output and agent.output:
        if output.schema not in (agent.output.schema, {"type": "object"}):
            raise ApiError(f"{agent.name} has an output schema of its own, and takes no other.", "response_format")
        output = agent.output
    agent = replace(agent, options=_options(agent, body, ignored), output=output or agent.output)
    if body.tool_choice in (None, "auto", "none"):
        return replace(agent, tools=(*tools, *agent.tools))
    # A model that has to call something would call the agent's own tools again and again.
    instructions = "\n\n".join(filter(None, [agent.instructions, MUST_CALL]))
    return replace(agent, tools=tools, instructions=instructions, options=replace(agent.options, must_call=True))


def is_structured(agent: Agent | Team) -> bool:
    return isinstance(agent, Agent) and bool(agent.output)


def stop_sequences(agent: Agent | Team, body: Body, ignored: list[str]) -> list[str]:
    """None for a team, whose headings they would match, nor for structured output, which they would break."""
    given = [stop for stop in ([body.stop] if isinstance(body.stop, str) else body.stop or ()) if stop]
    if given and (isinstance(agent, Team) or is_structured(agent)):
        ignored.append("stop")
        return []
    return given


def _options(agent: Agent, body: Body, ignored: list[str]) -> Options:
    own, taken = agent.options, {}
    longest = min(filter(None, [body.max_completion_tokens, body.max_tokens]), default=None)
    if longest and agent.context_tokens and longest > agent.context_tokens // 2:
        longest = agent.context_tokens // 2  # Clients often ask for the whole window, and the history needs some too.
    asked = {"temperature": body.temperature, "reasoning_effort": body.reasoning_effort, "max_tokens": longest}
    for name, value in asked.items():
        if value is None or value == (fixed := getattr(own, name)):
            continue
        is_free = fixed is None or (name == "max_tokens" and value < fixed)
        if is_free and name not in getattr(agent.connector, "ignores", ()):
            taken[name] = value
        else:
            ignored.append(name)
    return replace(own, **taken)


def _tools(body: Body) -> list[Tool]:
    functions = [offered.function for offered in body.tools or ()] if body.tool_choice != "none" else []
    if len({function.name for function in functions}) < len(functions):
        raise ApiError("Two tools have the same name.", "tools")
    if isinstance(body.tool_choice, Offered):
        functions = [function for function in functions if function.name == body.tool_choice.function.name]
    if not functions and body.tool_choice not in (None, "auto", "none"):
        raise ApiError("This asks for a tool that is not among the tools.", "tool_choice")
    try:
        shallow(msgspec.json.encode(functions))
        return list(map(_tool, functions))
    except (ValueError, RecursionError) as error:
        raise ApiError(str(error), "tools") from None


def _tool(function: Function) -> Tool:
    schema = function.parameters or {"type": "object", "properties": {}}
    return Tool(
        name=function.name, description=function.description or "", schema=schema, run=_not_here, is_callers=True
    )


async def _not_here(arguments: dict[str, Any], request: Request) -> object:
    raise ToolError("Only the caller can run this tool.")


async def _output(body: Body) -> Output | None:
    if not (wanted := body.response_format) or wanted.type == "text":
        return None
    if wanted.type == "json_schema" and not wanted.json_schema:
        raise ApiError("This type needs a json_schema.", "response_format")
    schema = wanted.json_schema.schema if wanted.json_schema and wanted.type == "json_schema" else {"type": "object"}
    try:
        return await asyncio.to_thread(schemas.output, msgspec.json.encode(schema).decode())
    except (ValueError, RecursionError) as error:
        raise ApiError(str(error), "response_format.json_schema.schema") from None
