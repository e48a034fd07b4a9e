"""One call to a model. Whatever leaves on an agent's behalf goes this way, so it is redacted, retried and traced."""

from contextlib import aclosing
from typing import Any

from agents.messages import Message
from agents.middleware.retry import Retry
from agents.parts import Update
from agents.perspective import perspective
from agents.pipeline import Request, Stream, chain

_RETRY = Retry()


def call_model(request: Request) -> Stream:
    """Pass the request through its chat middleware to its connector. The caller closes the stream."""
    layers = request.chat_middleware
    if not any(isinstance(layer, Retry) for layer in layers):
        layers = (*layers, _RETRY)
    return chain(layers, _traced, request)


async def ask_aside(request: Request, text: str, **changes: Any) -> list[Update]:
    """A call that a layer makes for a purpose of its own: this text alone, without the run's tools or schema."""
    asked = request.replace(messages=(Message.user(text),), tools=(), output_schema=None, **changes)
    async with aclosing(call_model(asked)) as stream:
        return [update async for update in stream]


def _traced(request: Request) -> Stream:
    return request.step.enter("model", request.model, _connect, request) if request.step else _connect(request)


def _connect(request: Request) -> Stream:
    assert request.connector
    heard = request.replace(messages=perspective(request.messages, request.agent, vision=request.vision))
    if request.telemetry:
        return request.telemetry.observe(
            "moderate" if heard.purpose == "moderation" else "chat", request.connector, heard
        )
    return request.connector(heard)
