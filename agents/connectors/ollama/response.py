"""The lines of JSON from `/api/chat`, as updates."""

from typing import Any

import msgspec

from agents.connectors.events import parse
from agents.connectors.failures import failure
from agents.connectors.ollama.request import NAME
from agents.connectors.reader import Reader
from agents.updates import Usage


class _Function(msgspec.Struct):
    name: str = ""
    arguments: Any = None


class _Call(msgspec.Struct):
    function: _Function
    id: str | None = None


class _Message(msgspec.Struct, gc=False):
    content: str | None = None
    thinking: str | None = None
    tool_calls: list[_Call] | None = None


class _Line(msgspec.Struct, gc=False):
    model: str | None = None
    message: _Message | None = None
    done: bool | None = None
    done_reason: str | None = None
    prompt_eval_count: int | None = None
    eval_count: int | None = None
    error: Any = None


_lines = msgspec.json.Decoder(_Line, strict=False)


class OllamaReader(Reader):
    connector = NAME
    has_think_tags = True

    def read(self, event: bytes) -> None:
        line = parse(event, _lines)
        if message := line.message:
            if message.thinking:
                self.think(message.thinking)
            self.say(message.content or "")
            for call in message.tool_calls or ():
                self.call(call.id, call.function.name, call.function.arguments)
        if line.error:
            raise failure(line.error)
        if line.done:
            self.model, self.done = line.model or self.model, True
            self.usage = Usage(line.prompt_eval_count or 0, line.eval_count or 0)
            self.ending = "length" if line.done_reason == "length" else "stop"
