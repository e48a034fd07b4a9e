import json

import pytest

from agents import Agent, Options, Output, Text
from agents.connectors.anthropic import Anthropic
from agents.connectors.azure import Azure
from tests.backends import thought
from tests.model_service import Raw, error

ADAPTIVE = {"type": "adaptive", "display": "summarized", "block_binding": {"prefix_mismatch_behavior": "drop_block"}}


@pytest.fixture
def claude(model):
    def claude(settings=(), **fields):
        return Agent(**{"connector": Anthropic(base_url=model.origin, **dict(settings)), "model": "large", **fields})

    return claude


@pytest.mark.parametrize(
    ("name", "effort", "max_tokens", "thinking", "output"),
    [
        ("large", None, None, ADAPTIVE, None),
        ("large", "high", None, ADAPTIVE, {"effort": "high"}),
        ("large", "none", None, ADAPTIVE, {"effort": "low"}),
        ("small", None, None, None, None),
        ("small", "none", None, {"type": "disabled"}, None),
        ("small", "medium", None, ADAPTIVE | {"type": "enabled", "budget_tokens": 8192}, None),
        ("small", "high", 2000, ADAPTIVE | {"type": "enabled", "budget_tokens": 1500}, None),
        ("small", "high", 500, None, None),
        ("a gateway's", None, 500, ADAPTIVE, None),
        ("a gateway's", "low", 500, ADAPTIVE, {"effort": "low"}),
    ],
)
async def test_each_model_is_asked_to_think_on_its_own_terms(claude, model, name, effort, max_tokens, thinking, output):
    await claude(model=name, options=Options(reasoning_effort=effort, max_tokens=max_tokens, temperature=1)).run("Hi")
    (call,) = model.calls
    assert (call.body.get("thinking"), call.body.get("output_config")) == (thinking, output)
    assert call.body["max_tokens"] == (max_tokens or 64_000)


async def test_thinking_survives_a_trimmed_history_and_other_instructions(claude, model):
    model.will({"reasoning": "hm"}, "Two.")
    first = await claude().run("Zero", "One")
    await claude(instructions="It is another day.").run("One", first, "More")
    assert (len(model.calls), model.calls[1].body["messages"][1]["content"][0]["thinking"]) == (2, "hm")


async def test_behind_a_gateway_without_the_beta_bound_thinking_is_left_out(claude, model):
    gateway = {"base_url": model.origin.replace("127.0.0.1", "localhost")}
    agent = Agent(connector=Anthropic(**gateway), model="large")
    model.will(error(400, "thinking.block_binding: Extra inputs are not permitted"))
    model.will({"reasoning": "hm"}, "Two.")
    first = await agent.run("Zero", "One")
    assert (await agent.run("One", first, "More")).text == "Hello there."
    sent = [("anthropic-beta" in call.headers, "signature" in str(call.body)) for call in model.calls]
    assert sent == [(True, False), (False, False), (False, True), (False, False)]


async def test_the_prompt_is_cached_unless_that_is_off_and_writing_is_counted(claude, model):
    reply = await claude({"cache": "1h"}, instructions="Be brief.").run("Hi")
    await claude({"cache": "off"}, instructions="Be brief.").run("Hi")
    body = model.calls[0].body
    assert body["cache_control"] == body["system"][0]["cache_control"] == {"type": "ephemeral", "ttl": "1h"}
    assert ("cache" in str(model.calls[1].body), reply.metadata["usage"]["cache_write_tokens"]) == (False, 2)


async def test_a_message_that_is_not_streamed_is_read(claude, model):
    content = [
        {"type": "thinking", "thinking": "hm", "signature": "s"},
        {"type": "text", "text": "Yes."},
        {"type": "tool_use", "id": "t", "name": "add", "input": {"a": 1}},
    ]
    model.will(Raw(200, [json.dumps({"type": "message", "content": content, "stop_reason": "tool_use"}, indent=1)]))
    reply = await claude(run_tools=False).run("Hi")
    assert (thought(reply), reply.text, reply.calls[0].arguments) == ("hm", "Yes.", '{"a": 1}')


async def test_tags_in_claudes_text_are_text(claude, model):
    model.will("<think>is a tag</think> in some models.")
    assert (await claude().run("Hi")).parts == (Text("<think>is a tag</think> in some models."),)


async def test_on_foundry_which_describes_no_model_an_older_one_gets_a_budget(claude, model):
    foundry = Azure(base_url=model.origin, api_key="key", api="anthropic")
    await claude(connector=foundry, model="small", options=Options(reasoning_effort="low")).run("Hi")
    assert [call.body["thinking"].get("budget_tokens") for call in model.calls] == [None, 2048]


async def test_a_schema_goes_without_the_keywords_that_the_api_refuses(claude, model):
    model.will('{"minimum": [3]}')
    numbers = {"type": "array", "maxItems": 2, "items": {"type": "integer", "minimum": 1}}
    await claude(output=Output.of_schema({"type": "object", "properties": {"minimum": numbers}})).run("Hi")
    properties = {"minimum": {"type": "array", "items": {"type": "integer"}}}
    sent = model.calls[0].body["output_config"]["format"]["schema"]
    assert sent == {"type": "object", "properties": properties, "additionalProperties": False}
