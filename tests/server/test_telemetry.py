import signal
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from agents.telemetry import exporter_for
from tests.site import CATALOG


@pytest.fixture
def collector():
    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            server.bodies[self.path] = self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.bodies = {}
        Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def test_the_standard_variables_send_spans_and_metrics_to_a_collector_up_to_the_last(
    new_site, model, connect, collector
):
    new_site.apply(CATALOG.format(url=model.url))
    new_site.env |= {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{collector.server_port}", "no_proxy": "*"}
    (client := connect(new_site.start().person())).send("A private matter")
    client.until_the_end()
    new_site.signal(signal.SIGTERM)
    (traces,) = ExportTraceServiceRequest.FromString(collector.bodies["/v1/traces"]).resource_spans
    assert [span.name for span in traces.scope_spans[0].spans] == ["chat large", "invoke_agent helper"]
    assert {a.key: a.value.string_value for a in traces.resource.attributes}["service.name"] == "parley"
    (metrics,) = ExportMetricsServiceRequest.FromString(collector.bodies["/v1/metrics"]).resource_metrics
    assert "gen_ai.client.token.usage" in [metric.name for metric in metrics.scope_metrics[0].metrics]
    assert not any(word in body for body in collector.bodies.values() for word in (b"private", b"Hello", b"secret"))


def test_a_protocol_that_cannot_be_spoken_is_named_at_the_start(new_site):
    new_site.env |= {"OTEL_TRACES_EXPORTER": "otlp", "OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}
    assert "OTEL_EXPORTER_OTLP_PROTOCOL can only be http/protobuf" in new_site.manage("serve", check=False).stderr


@pytest.mark.parametrize(
    ("variables", "exporters"),
    [
        ({"OTEL_SERVICE_NAME": "chat"}, ["none", "none"]),
        ({"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": "…"}, ["otlp", "none"]),
        ({"OTEL_EXPORTER_OTLP_ENDPOINT": "…", "OTEL_TRACES_EXPORTER": "none"}, ["none", "otlp"]),
        ({"OTEL_EXPORTER_OTLP_ENDPOINT": "…", "OTEL_SDK_DISABLED": "TRUE"}, ["none", "none"]),
    ],
)
def test_only_the_signals_that_are_asked_for_are_sent(monkeypatch, variables, exporters):
    monkeypatch.setattr("os.environ", variables)
    assert [exporter_for("TRACES"), exporter_for("METRICS")] == exporters
