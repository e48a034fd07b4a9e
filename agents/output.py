"""Structured output: the reply has to be JSON that fits a schema."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import msgspec
from msgspec.structs import replace

from agents import tokens
from agents.calls import open_calls
from agents.cuts import shortened
from agents.errors import BackendError, Cause, RunError
from agents.messages import Message
from agents.nesting import shallow
from agents.parts import Part, Text, Update
from agents.pipeline import Handler, Request, Stream
from agents.tool import schema_of
from agents.translation import translatable as _
from agents.updates import Notice, WasData, WasThought, fold

MAX_PROBLEM = 500

_FENCED = re.compile(r"```(?:json)?\n(.*)```", re.DOTALL | re.IGNORECASE)


class OutputError(RunError):
    def __init__(self, problem: str) -> None:
        super().__init__(f"The model did not answer in the required format. {problem}")


@dataclass(frozen=True)
class Output:
    """The innermost agent layer. A reply that does not fit is sent back once, with the reason."""

    use: ClassVar[str] = "output"

    schema: dict[str, Any]
    parse: Callable[[str], Any]
    """Gives the value of a JSON text, or raises `ValueError`."""

    @classmethod
    def of_type(cls, kind: Any) -> Self:
        """For a dataclass, a `TypedDict`, a msgspec struct, or anything else that msgspec can decode."""
        return cls(schema_of(kind), msgspec.json.Decoder(kind).decode)

    @classmethod
    def of_schema(cls, schema: dict[str, Any]) -> Self:
        """Raises `ValueError` if this is no JSON Schema, or refers to anything outside itself."""
        from agents.json_schema import checker

        return cls(schema, checker(schema))

    def reserved_tokens(self, request: Request) -> int:
        return tokens.of_text(self._instruction)

    @property
    def _instruction(self) -> str:
        return (
            f"Your final answer is JSON alone, and fits this JSON Schema:\n{msgspec.json.encode(self.schema).decode()}"
        )

    async def __call__(self, request: Request, call_next: Handler) -> Stream:
        request = request.instruct(self._instruction)
        constraint = () if request.is_remote else (self._constrain,)
        request = request.replace(output_schema=self.schema, chat_middleware=(*request.chat_middleware, *constraint))
        for is_repair in (False, True):
            updates: list[Update] = []
            async for update in call_next(request):
                updates.append(update)
                yield update
            reply = fold(request.reply, updates)
            if open_calls(reply) or reply.metadata.get("finish", "stop") != "stop":
                return
            said = last.text if isinstance(last := reply.last, Text) else ""
            text = fenced[1].strip() if (fenced := _FENCED.fullmatch(said.strip())) else said.strip()
            try:
                await asyncio.to_thread(self._check, text)
            except (ValueError, RecursionError) as error:
                problem = shortened(str(error), MAX_PROBLEM)
            else:
                yield WasData(text)
                return
            if is_repair:
                raise OutputError(problem)
            yield WasThought()
            yield Notice(_("The first answer did not fit the required format, so the model was asked again."))
            complaint = Message.user(f"That does not fit the schema: {problem}\nAnswer again, with the JSON alone.")
            complaint = replace(complaint, name=request.messages[-1].name)
            request = request.replace(
                messages=(*request.messages, reply, complaint), reply=replace(reply, parts=()), tools=()
            )

    def _check(self, text: str) -> None:
        self.parse(shallow(text))

    async def _constrain(self, request: Request, call_next: Handler) -> Stream:
        """Ask the backend to enforce the schema too. Not all can, and several then stop calling tools."""
        if request.purpose == "reply" and not request.tools:
            begun, options = False, replace(request.options, schema=request.output_schema)
            try:
                async for update in call_next(request.replace(options=options)):
                    begun = begun or isinstance(update, Part)
                    yield update
                return
            except BackendError as error:
                if begun or error.cause != Cause.REJECTED:
                    raise
        async for update in call_next(request):
            yield update
