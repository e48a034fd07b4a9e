"""The SDK, set up from the standard variables. Its exporters read their own: addresses, headers and intervals."""

import os
from collections.abc import Callable

from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import ConsoleMetricExporter, PeriodicExportingMetricReader
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, ConsoleSpanExporter

from agents.telemetry import exporter_for
from agents.telemetry.spans import Telemetry


def start() -> Telemetry:
    """The providers flush when the process exits. They are not made global: libraries put content in their spans."""
    resource = Resource.create({"service.name": "parley"}).merge(OTELResourceDetector().detect())
    traces = TracerProvider(resource=resource)
    if spans := _exporter("TRACES", OTLPSpanExporter, ConsoleSpanExporter):
        traces.add_span_processor(BatchSpanProcessor(spans))
    metrics = _exporter("METRICS", OTLPMetricExporter, ConsoleMetricExporter)
    meters = MeterProvider([PeriodicExportingMetricReader(metrics)] if metrics else [], resource)
    content = os.environ.get("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "").strip().lower()
    return Telemetry(traces, meters, content=content in ("true", "span_only", "span_and_event"))


def _exporter[T](signal: str, otlp: Callable[[], T], console: Callable[[], T]) -> T | None:
    match exporter_for(signal):
        case "none":
            return None
        case "console":
            return console()
        case "otlp":
            names = (f"OTEL_EXPORTER_OTLP_{signal}_PROTOCOL", "OTEL_EXPORTER_OTLP_PROTOCOL")
            if (name := next(filter(os.environ.get, names), None)) and os.environ[name].strip() != "http/protobuf":
                raise ValueError(f"{name} can only be http/protobuf, which a collector usually takes on port 4318.")
            return otlp()
    raise ValueError(f"OTEL_{signal}_EXPORTER can be otlp, console or none.")
