"""The tool calls in a reply. Those without a result are all the state that an approval needs."""

from msgspec.structs import replace

from agents.messages import Message
from agents.nesting import parsed
from agents.parts import ToolCall, ToolResult
from agents.tool import accepted_name
from agents.updates import fold


def open_calls(reply: Message) -> list[ToolCall]:
    ended = {part.id for part in reply.parts if isinstance(part, ToolResult)}
    return [call for call in reply.calls if call.id not in ended]


def waiting(reply: Message) -> list[ToolCall]:
    """The calls that a person has yet to allow or deny."""
    return [call for call in open_calls(reply) if call.state == "waiting"]


def decide(reply: Message, call_id: str, *, allow: bool, by: str) -> Message:
    """The reply with one waiting call decided. Give it to the agent as `reply` to carry on."""
    for call in waiting(reply):
        if call.id == call_id:
            return fold(reply, [replace(call, state="allowed" if allow else "denied", decided_by=by)])
    raise LookupError(f"No call with the id {call_id!r} is waiting.")


def close(reply: Message) -> Message:
    """The reply with a result for each call that will now never get its own."""
    return fold(reply, map(unfinished, calls)) if (calls := open_calls(reply)) else reply


def unfinished(call: ToolCall) -> ToolResult:
    if call.state == "claimed":
        return ToolResult(call.id, "The outcome is unknown: this call was begun, and may have taken effect.", "unknown")
    if call.state == "denied":
        return ToolResult(call.id, "The user denied this call. Do not repeat it unless they ask.", "denied")
    if call.state == "waiting":
        return ToolResult(call.id, "This call was not run: the user went on without allowing it.", "skipped")
    return ToolResult(call.id, "This call was not run: the reply ended first.", "skipped")


def replayable(call: ToolCall, origin: str, taken: set[str]) -> ToolCall:
    """As any backend takes it back, though its own model may have written it wrongly. The result says what was wrong.

    Its id is made one that is not `taken`, and is added to those.
    """
    try:
        arguments = call.arguments if isinstance(parsed(call.arguments), dict) else "{}"
    except ValueError:
        arguments = "{}"
    call_id = call.id
    while not call_id or call_id in taken:
        call_id += f"_{len(taken)}"
    taken.add(call_id)
    native = call.native if call.native and call.native.origin == origin else None
    return replace(call, id=call_id, name=accepted_name(call.name) or "unnamed", arguments=arguments, native=native)
