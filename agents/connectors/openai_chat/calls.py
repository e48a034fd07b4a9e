"""Tool calls from the fragments in which they are streamed. Servers number and repeat those in many ways."""

from dataclasses import dataclass, field
from typing import Any

import msgspec

from agents.connectors.events import MAX_EVENT_BYTES
from agents.connectors.text import Characters
from agents.errors import BackendError, Cause
from agents.parts import ToolCall


class Function(msgspec.Struct, gc=False):
    name: str | None = None
    arguments: str | dict[str, Any] | None = None


class Fragment(msgspec.Struct, gc=False):
    index: int | None = None
    id: str | None = None
    function: Function | None = None
    extra_content: Any = None


@dataclass
class _Call:
    id: str
    name: str = ""
    pieces: list[str] = field(default_factory=list)
    extra_content: Any = None


class Calls:
    def __init__(self) -> None:
        self._calls: list[_Call] = []
        self._by_index: dict[int | None, _Call] = {}
        self._size = 0

    def add(self, fragment: Fragment) -> str:
        """The name of the tool whose call has grown."""
        function = fragment.function or Function()
        call = self._by_index.get(fragment.index)
        if call is None or _begins_another(call, fragment.id, function):
            call = self._by_index[fragment.index] = _Call(fragment.id or "")
            self._calls.append(call)
        call.id, call.name = call.id or fragment.id or "", call.name or function.name or ""
        call.extra_content = fragment.extra_content or call.extra_content
        if arguments := function.arguments:
            call.pieces.append(arguments if isinstance(arguments, str) else msgspec.json.encode(arguments).decode())
            self._size += len(call.pieces[-1])
        if self._size > MAX_EVENT_BYTES:
            raise BackendError(Cause.UNREADABLE, f"The tool calls are larger than {MAX_EVENT_BYTES >> 20} MB.")
        return _storable(call.name)

    def add_refused(self, error: object) -> bool:
        """Groq checks arguments itself, and sends a wrong call inside an error. As a call, it can be put right."""
        match error:
            case {"code": "tool_use_failed", "failed_generation": str(generation)}:
                try:
                    function = msgspec.json.decode(generation, type=Function)
                except ValueError:
                    return False
                return bool(function.name and self.add(Fragment(index=-1, function=function)))
        return False

    def finished(self, model: str, native: dict[str, Any]) -> list[ToolCall]:
        """`native` is what this model wants back of the whole answer. The first call carries it."""
        calls: list[ToolCall] = []
        for call in self._calls:
            own = ({} if calls else native) | ({"extra_content": call.extra_content} if call.extra_content else {})
            own |= {"model": model} if own else {}
            arguments = _storable("".join(call.pieces)).strip() or "{}"
            calls.append(ToolCall(_storable(call.id), _storable(call.name), arguments, native=own))
        return calls


def _begins_another(call: _Call, call_id: str | None, function: Function) -> bool:
    """Some servers give every call the same index, or none. Without ids, a name after whole arguments is the sign."""
    if call_id and call.id:
        return call_id != call.id
    return bool(function.name and call.name) and (function.name != call.name or _is_whole(call, function))


def _is_whole(call: _Call, function: Function) -> bool:
    # Parsing all of it for each fragment would take the square of its length.
    if not (
        call.pieces and call.pieces[-1].rstrip().endswith("}") and str(function.arguments).lstrip().startswith("{")
    ):
        return False
    try:
        return msgspec.json.decode("".join(call.pieces)) is not None
    except (ValueError, RecursionError):
        return False


def _storable(text: str) -> str:
    return Characters().feed(text)
