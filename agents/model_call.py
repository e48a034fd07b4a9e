"""One call to a model. Whatever leaves on an agent's behalf goes this way, so it is redacted, retried and traced."""

from agents.middleware.retry import Retry
from agents.perspective import perspective
from agents.pipeline import Request, Stream, chain

_RETRY = Retry()


def call_model(request: Request) -> Stream:
    """Pass the request through its chat middleware to its connector. The caller closes the stream."""
    layers = request.chat_middleware
    if not any(isinstance(layer, Retry) for layer in layers):
        layers = (*layers, _RETRY)
    return chain(layers, _traced, request)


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
