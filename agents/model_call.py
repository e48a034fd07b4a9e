"""One call to a model. Whatever leaves on an agent's behalf goes this way, to be redacted, retried and counted."""

from collections.abc import Iterable
from contextlib import aclosing
from typing import TYPE_CHECKING, Any, cast

from agents.errors import BackendError, Cause
from agents.messages import Message
from agents.middleware.retry import Retry
from agents.parts import Update
from agents.perspective import perspective
from agents.pipeline import Handler, Request, Stream, chain
from agents.trace import name_of

if TYPE_CHECKING:
    from agents.components import Connector
    from agents.telemetry.conventions import Operation

_RETRY = Retry()
_OPERATIONS: dict[str, Operation] = {"moderation": "moderate", "embedding": "embeddings"}


def call_model(request: Request) -> Stream:
    """Pass the request through its chat middleware to its connector. The caller closes the stream."""
    layers = request.chat_middleware
    if request.is_remote:  # It is never asked twice, since it may have acted on the first message.
        if problem := unfit_for_remote(layers):
            raise BackendError(Cause.SETUP, problem)
    elif not any(isinstance(layer, Retry) for layer in layers):
        layers = (*layers, _RETRY)
    return chain(layers, _metered, request)


def unfit_for_remote(layers: Iterable[object]) -> str:
    """Why a remote agent cannot have this chat or function middleware, if it cannot."""
    names = ", ".join(name_of(layer) for layer in layers if not getattr(layer, "wraps_remote", False))
    return names and f"A remote agent makes its own model calls and tool calls, so {names} cannot wrap them."


async def ask_aside(request: Request, *texts: str, **changes: Any) -> list[Update]:
    """A call that a layer makes for a purpose of its own: these texts alone, without the run's tools or schema."""
    asked = request.replace(messages=(Message.user(*texts),), tools=(), output_schema=None, **changes)
    async with aclosing(call_model(asked)) as stream:
        return [update async for update in stream]


def _metered(request: Request) -> Stream:
    return request.meter(request, _traced) if request.meter else _traced(request)


def _traced(request: Request) -> Stream:
    name = request.model or name_of(request.connector)
    return request.step.enter("model", name, _connect, request) if request.step else _connect(request)


def _connect(request: Request) -> Stream:
    assert request.connector
    if request.is_remote:
        return request.connector(request)
    if request.purpose == "embedding":
        handler: Handler = cast("Connector", request.connector).embed
    else:
        handler, origin = request.connector, request.origin
        request = request.replace(
            messages=perspective(request.messages, request.agent, vision=request.vision, origin=origin)
        )
    if request.telemetry:
        return request.telemetry.observe(_OPERATIONS.get(request.purpose, "chat"), handler, request)
    return handler(request)
