import json
import logging
import subprocess
import sys
from contextlib import aclosing

import pytest
from opentelemetry import trace
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.semconv._incubating.attributes import gen_ai_attributes
from opentelemetry.semconv._incubating.metrics import gen_ai_metrics

from agents import BackendError
from agents.middleware.redact import Redact
from agents.telemetry.spans import Telemetry
from tests.model_service import Gate, calling, error
from tests.site import PROJECT

UNCONFIGURED = """
import asyncio, sys
from agents import Agent, Text, registry, telemetry

async def model(request):
    yield Text("Hello")

list(registry.middleware), list(registry.tools)
asyncio.run(Agent(connector=model, model="m", telemetry=telemetry.from_environment()).run("Hi"))
print([name for name in sys.modules if name.startswith("opentelemetry")])
"""


@pytest.fixture
def observed(new_agent):
    spans, metrics, provider = InMemorySpanExporter(), InMemoryMetricReader(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(spans))

    def look_up(word: str) -> str:
        with provider.get_tracer("tool").start_as_current_span("inside the tool"):
            return f"{word} means private"

    def agent(content=False, **fields):
        return new_agent(
            tools=[look_up], telemetry=Telemetry(provider, MeterProvider([metrics]), content=content), **fields
        )

    return agent, spans.get_finished_spans, metrics


async def test_31_telemetry_and_the_run_logger_cost_nothing_until_configured(new_agent, caplog):
    assert subprocess.check_output([sys.executable, "-c", UNCONFIGURED], env={}, text=True) == "[]\n"  # noqa: ASYNC221
    with caplog.at_level(logging.DEBUG, "parley"):
        await new_agent().run("Hi")
    assert caplog.records == []


async def test_31_spans_invoke_agent_chat_and_execute_tool_nest_with_the_gen_ai_attributes(observed, model):
    agent, spans, metrics = observed
    model.will(calling("look_up", {"word": "private"}))
    async for _ in agent().stream("Something private"):
        assert not trace.get_current_span().is_recording()
    names = {span.context.span_id: span.name for span in spans()}
    assert [(span.name, span.parent and names[span.parent.span_id]) for span in spans()] == [
        ("chat large", "invoke_agent ann"),
        ("inside the tool", "execute_tool look_up"),
        ("execute_tool look_up", "invoke_agent ann"),
        ("chat large", "invoke_agent ann"),
        ("invoke_agent ann", None),
    ]
    chat, _, tool, _, run = (span.attributes for span in spans())
    assert (chat["gen_ai.request.model"], chat["gen_ai.usage.input_tokens"]) == ("large", 11)
    assert (tool["gen_ai.tool.call.id"], run["gen_ai.usage.output_tokens"]) == ("call_1", 14)
    assert {name for name in (*chat, *tool, *run) if "gen_ai" in name} <= set(
        map(str, vars(gen_ai_attributes).values())
    )

    recorded = {
        m.name: m.data.data_points for m in metrics.get_metrics_data().resource_metrics[0].scope_metrics[0].metrics
    }
    assert set(recorded) <= set(map(str, vars(gen_ai_metrics).values()))
    tokens = {point.attributes["gen_ai.token.type"]: point.sum for point in recorded["gen_ai.client.token.usage"]}
    assert tokens == {"input": 22, "output": 14}
    assert sum(point.count for point in recorded["gen_ai.client.operation.duration"]) == 4


def test_31_the_attributes_are_kept_in_one_module():
    sources = [path for package in ("agents", "chatapp") for path in (PROJECT / package).rglob("*.py")]
    assert [path.name for path in sources if "gen_ai." in path.read_text()] == ["conventions.py"]


async def test_31_content_is_left_out_even_of_errors(observed, model):
    agent, spans, _ = observed
    model.will(calling("look_up", {"word": "private"}))
    model.will(error(400, "Cannot read: private"))
    with pytest.raises(BackendError):
        await agent(instructions="Stay private.").run("Something private")
    assert "private" not in "".join(span.to_json() for span in spans())
    assert [span.attributes["error.type"] for span in spans() if not span.status.is_ok] == ["rejected", "rejected"]


async def test_31_content_that_is_asked_for_is_what_the_model_got(observed):
    agent, spans, _ = observed
    await agent(content=True, chat_middleware=[Redact()]).run("Write to ann@example.com")
    sent = json.loads(spans()[0].attributes["gen_ai.input.messages"])
    assert sent == [{"role": "user", "parts": [{"type": "text", "content": "Write to [EMAIL_1]"}]}]
    assert "example.com" not in "".join(span.to_json() for span in spans())


async def test_31_a_stopped_run_ends_its_spans(observed, model):
    agent, spans, _ = observed
    model.will("One", Gate())
    async with aclosing(agent().stream("Hi")) as stream:
        await anext(stream)
    assert [(span.name, span.status.is_ok) for span in spans()] == [("chat large", True), ("invoke_agent ann", True)]
