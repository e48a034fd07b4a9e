"""Tool calls from the fragments in which they are streamed. Servers number and repeat those in many ways."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import msgspec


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
    def __init__(self, hold: Callable[[str], str]) -> None:
        self.begun: list[_Call] = []
        self._hold = hold
        self._by_index: dict[int | None, _Call] = {}

    def add(self, fragment: Fragment) -> str:
        """The name of the tool whose call has grown."""
        function = fragment.function or Function()
        call = self._by_index.get(fragment.index)
        if call is None or _begins_another(call, fragment.id, function):
            call = self._by_index[fragment.index] = _Call(fragment.id or "")
            self.begun.append(call)
        call.id, call.name = call.id or fragment.id or "", call.name or function.name or ""
        call.extra_content = fragment.extra_content or call.extra_content
        if arguments := function.arguments:
            text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
            call.pieces.append(self._hold(text))
        return call.name

    def add_refused(self, error: object) -> bool:
        """Groq checks arguments itself, and sends a wrong call inside an error. As a call, it can be put right."""
        match error:
            case {"code": "tool_use_failed", "failed_generation": str(generation)}:
                try:
                    function = msgspec.json.decode(generation, type=Function)
                except ValueError, RecursionError:
                    return False
                return bool(function.name and self.add(Fragment(index=-1, function=function)))
        return False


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
    except ValueError, RecursionError:
        return False
