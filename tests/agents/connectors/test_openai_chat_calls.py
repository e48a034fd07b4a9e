import json
import re

import pytest

from agents import Message, ToolCall, ToolResult
from agents.connectors.openai_chat import OpenAIChat
from tests.model_service import Raw, calling
from tests.samples import sample


def recorded(name):
    return Raw(200, [sample(f"recorded/{name}.sse").read_bytes()], "text/event-stream")


async def test_a_call_that_groq_refuses_goes_back_to_the_model_to_be_mended(new_agent, model):
    def get_something_by_name(name: str) -> str:
        return name

    model.will(recorded("groq/error-in-stream"))
    assert (await new_agent(tools=[get_something_by_name]).run("Go")).text == "Hello there."
    assert "arguments are not valid" in model.calls[1].results[0]


@pytest.mark.parametrize(
    ("steps", "wanted"),
    [
        ([{"reasoning_content": "hm"}, calling("t")], '"reasoning_content": "hm"'),
        (
            [
                {"reasoning_details": [{"type": "reasoning.text", "text": "h", "index": 0}]},
                {"reasoning_details": [{"type": "reasoning.text", "text": "m", "signature": "s", "index": 0}]},
                calling("t"),
            ],
            '"text": "hm", "index": 0, "signature": "s"',
        ),
        ([{"tool_calls": [calling("t")["tool_calls"][0] | {"extra_content": {"google": "s"}}]}], '{"google": "s"}'),
    ],
    ids=["DeepSeek", "OpenRouter", "Gemini"],
)
async def test_what_a_backend_wants_back_with_a_call_goes_back_to_that_model_alone(new_agent, model, steps, wanted):
    model.will(*steps)
    stored = Message.from_json((await new_agent().run("Go")).to_json())
    await new_agent(model="other").run("Go", stored, "More")
    assert [wanted in json.dumps(call.body) for call in model.calls] == [False, True, False]


async def test_another_backends_call_ids_are_made_fit_for_mistral(new_agent, model):
    earlier = Message("ann", (ToolCall("call_" + "x" * 24, "t", state="claimed"), ToolResult("call_" + "x" * 24, "ok")))
    await new_agent(connector=OpenAIChat(base_url=model.url, call_ids="nine characters")).run("Go", earlier, "More")
    assert re.fullmatch("[a-zA-Z0-9]{9}", model.calls[0].body["messages"][2]["tool_call_id"])


async def test_another_models_calls_can_be_taken_to_deepseek(new_agent, model):
    earlier = Message("ann", (ToolCall("c", "t", state="claimed"), ToolResult("c", "ok")))
    for _ in range(2):
        assert (await new_agent(model="deepseek").run("Go", earlier, "More")).text == "Hello there."
    assert len(model.calls) == 3
