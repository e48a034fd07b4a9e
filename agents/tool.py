"""A tool: something that a model can ask to have run. Any typed Python function is one."""

import asyncio
import contextvars
import inspect
import re
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Self, get_type_hints

import msgspec

from agents.pipeline import Request

TIMEOUT = 60.0

# Not the event loop's own few threads, which tools that hang would take from every reply.
_threads = ThreadPoolExecutor(64, "tool")


class ToolError(Exception):
    """Its message is meant for the model and the person. Of any other exception they learn only the type."""


def accepted_name(name: str) -> str:
    """As every backend accepts it."""
    return re.sub(r"[^a-zA-Z0-9_-]|^(?=[0-9-])", "_", name)[:64]


def _as_object(arguments: str) -> dict[str, Any]:
    return msgspec.json.decode(arguments, type=dict[str, Any])


class Tool(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    description: str = ""
    schema: dict[str, Any] = msgspec.field(default_factory=lambda: {"type": "object", "properties": {}})
    """The JSON Schema of its arguments."""
    run: Callable[[dict[str, Any], Request], Awaitable[object]]
    """Returns a string, an `Image`, a list of `Text` and `Image`, or any other value, which becomes JSON.

    Such a list may also hold a `Notice` or a `SideUsage` for the reply, and `Finish("failed")`.
    """
    parse: Callable[[str], dict[str, Any]] = _as_object
    """Reads the arguments that a model wrote, or raises `ValueError`."""
    approval: bool = False
    timeout: float = TIMEOUT
    is_callers: bool = False
    """The run ends with a call to it waiting, for whoever began the run to carry out."""
    target: str = ""
    """Tells it from a namesake elsewhere, such as on another MCP server."""

    def __post_init__(self) -> None:
        if not self.name or self.name != accepted_name(self.name):
            raise ValueError(f"{self.name!r} cannot name a tool: use a letter and up to 63 letters, digits, - and _.")

    @classmethod
    def of(cls, function: Callable[..., Any], *, approval: bool = False, timeout: float = TIMEOUT) -> Self:
        """Its name, docstring and annotations describe it to the model. A parameter of type `Request` gets the run's.

        A function that is not async runs in a thread, which a deadline can abandon but not stop.
        """
        hints = get_type_hints(function, include_extras=True)
        fields: list[Any] = []
        for name, parameter in inspect.signature(function).parameters.items():
            if name not in hints or parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                raise TypeError(f"To be a tool, {function.__name__} needs a name and a type for {parameter}.")
            if hints[name] is not Request:
                default = msgspec.NODEFAULT if parameter.default is parameter.empty else parameter.default
                fields.append((name, hints[name], default))
        arguments_type = msgspec.defstruct("Arguments", fields, kw_only=True, forbid_unknown_fields=True)
        decoder = msgspec.json.Decoder(arguments_type, strict=False)  # Small models write "3" for 3.

        async def run(arguments: dict[str, Any], request: Request) -> object:
            arguments |= {name: request for name, hint in hints.items() if hint is Request}
            if inspect.iscoroutinefunction(function):
                return await function(**arguments)
            call = partial(contextvars.copy_context().run, function, **arguments)
            return await asyncio.get_running_loop().run_in_executor(_threads, call)

        return cls(
            name=function.__name__,
            description=inspect.getdoc(function) or "",
            schema=schema_of(arguments_type),
            run=run,
            parse=lambda arguments: msgspec.structs.asdict(decoder.decode(arguments)),
            approval=approval,
            timeout=timeout,
        )


def schema_of(kind: Any) -> dict[str, Any]:
    """The JSON Schema of a type, with the type itself at the top, where backends demand it, and not behind a `$ref`."""
    schema = msgspec.json.schema(kind)
    if reference := schema.pop("$ref", None):
        name, definitions = reference.rpartition("/")[2], schema.pop("$defs")
        recursive = f'"{reference}"'.encode() in msgspec.json.encode(definitions)
        schema = {key: value for key, value in definitions[name].items() if key != "title"}
        if others := {key: value for key, value in definitions.items() if key != name or recursive}:
            schema["$defs"] = others
    return schema
