"""A span and its metrics around a run, a model call or a tool call."""

import time

from opentelemetry import context, metrics, trace

from agents.messages import Message
from agents.parts import Part, Update
from agents.pipeline import Handler, Request, Stream
from agents.telemetry import conventions
from agents.telemetry.conventions import Attributes, Operation
from agents.updates import fold

SCOPE = "parley"


class Telemetry:
    """Give one to an agent as its `telemetry`. Without providers, it uses the global ones.

    With `content`, each model call's span holds its messages as the model got them, and so as `redact` left them.
    """

    def __init__(
        self,
        tracer_provider: trace.TracerProvider | None = None,
        meter_provider: metrics.MeterProvider | None = None,
        *,
        content: bool = False,
    ) -> None:
        self._tracer, self._content = trace.get_tracer(SCOPE, tracer_provider=tracer_provider), content
        histogram = metrics.get_meter(SCOPE, meter_provider=meter_provider).create_histogram
        seconds, tokens = conventions.SECONDS_BUCKETS, conventions.TOKEN_BUCKETS
        self._duration = histogram(conventions.DURATION, "s", explicit_bucket_boundaries_advisory=seconds)
        self._first_chunk = histogram(conventions.FIRST_CHUNK, "s", explicit_bucket_boundaries_advisory=seconds)
        self._tokens = histogram(conventions.TOKENS, "{token}", explicit_bucket_boundaries_advisory=tokens)

    async def observe(self, operation: Operation, handler: Handler, request: Request) -> Stream:
        name, attributes = conventions.opening(operation, request)
        is_model_call = operation in ("chat", "moderate", "embeddings")
        kind = trace.SpanKind.CLIENT if is_model_call else trace.SpanKind.INTERNAL
        span = self._tracer.start_span(name, kind=kind, attributes=attributes)
        inside, stream = trace.set_span_in_context(span), handler(request)
        began, spoke, fault = time.perf_counter(), None, None
        updates: list[Update] = []
        try:
            while (update := await _pull(stream, inside)) is not None:
                if spoke is None and isinstance(update, Part):
                    spoke = time.perf_counter() - began
                updates.append(update)
                yield update
        except Exception as error:
            fault = error
            raise
        finally:
            try:
                await stream.aclose()
            finally:
                reply = fold(Message(request.agent), updates)
                attributes |= conventions.ending(reply, fault)
                self._duration.record(time.perf_counter() - began, conventions.dimensions(attributes))
                if is_model_call:
                    self._count(attributes, spoke)
                    attributes |= conventions.content(request, reply) if self._content else {}
                if conventions.is_failure(attributes):
                    span.set_status(trace.StatusCode.ERROR)
                span.set_attributes(attributes)
                span.end()

    def _count(self, attributes: Attributes, spoke: float | None) -> None:
        if spoke is not None:
            self._first_chunk.record(spoke, conventions.dimensions(attributes))
        for count, dimensions in conventions.token_counts(attributes):
            self._tokens.record(count, dimensions)


async def _pull(stream: Stream, inside: context.Context) -> Update | None:
    """The span is current only during a pull. Across a `yield`, it would adopt whatever the reader does."""
    token = context.attach(inside)
    try:
        return await anext(stream, None)
    finally:
        context.detach(token)
