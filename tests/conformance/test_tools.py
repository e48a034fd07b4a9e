import asyncio
from dataclasses import dataclass

import pytest

from agents import Message, OutputError, Tool, ToolCall, ToolResult, calls, fold
from tests.model_service import calling


def add(a: int, b: int) -> int:
    return a + b


@pytest.fixture
def gated(new_agent, model):
    """An agent that asks to pay, and the list of what has been paid."""
    paid = []

    async def pay(amount: int) -> str:
        paid.append(amount)
        return "Paid."

    model.will(calling("pay", {"amount": 5}))
    return new_agent(tools=[Tool.of(pay, approval=True)]), paid


async def test_28_tools_run_automatically_within_a_round_limit_then_one_last_call_has_no_tools(new_agent, model):
    for number in range(2):
        model.will(calling("add", {"a": number, "b": 1}))
    reply = await new_agent(tools=[add], max_rounds=2).run("Count")
    assert [(call.tools, call.results) for call in model.calls] == [(["add"], []), (["add"], ["1"]), ([], ["1", "2"])]
    assert reply.text == "Hello there."


async def test_28_errors_become_results(new_agent, model):
    def divide(a: int, b: int) -> float:
        return a / b

    model.will(calling("divide", {"a": 1, "b": 0}))
    reply = await new_agent(tools=[divide]).run("Divide")
    assert model.calls[1].results == ["The tool failed with ZeroDivisionError."]
    assert (reply.parts[1].outcome, reply.text) == ("failed", "Hello there.")


async def test_28_denials_become_results(gated, model):
    agent, paid = gated
    reply = await agent.run("Pay", reply=calls.decide(await agent.run("Pay"), "call_1", allow=False, by="zoë"))
    assert "denied" in model.calls[1].results[0]
    assert (paid, reply.parts[1].outcome, reply.calls[0].decided_by) == ([], "denied", "zoë")


async def test_28_the_loop_can_be_turned_off_so_that_calls_go_back_to_the_caller(new_agent, model):
    model.will(calling("add", {"a": 1, "b": 2}))
    agent = new_agent(tools=[add], run_tools=False)
    reply = await agent.run("Add")
    assert (reply.parts, len(model.calls)) == ((ToolCall("call_1", "add", '{"a": 1, "b": 2}'),), 1)
    reply = await agent.run("Add", reply=fold(reply, [ToolResult("call_1", "three")]))
    assert (model.calls[1].results, reply.text) == (["three"], "Hello there.")


async def test_29_a_gated_call_waits_for_approval(gated, model):
    agent, paid = gated
    reply = await agent.run("Pay", reply=await agent.run("Pay"))
    assert ([call.name for call in calls.waiting(reply)], paid, len(model.calls)) == (["pay"], [], 1)


async def test_29_it_runs_at_most_once_whatever_is_resumed_twice(gated):
    agent, paid = gated
    stored = (await agent.run("Pay")).to_json()
    allowed = [calls.decide(Message.from_json(stored), "call_1", allow=True, by="zoë") for _ in range(2)]
    first, second = await asyncio.gather(*(agent.run("Pay", reply=reply) for reply in allowed))
    await agent.run("Pay", reply=Message(first.name, first.parts[:1]))  # As a crash after the claim leaves it.
    assert paid == [5]
    assert (first.parts[1].outcome, second.parts[1].outcome) == ("done", "unknown")


@dataclass
class City:
    name: str
    people: int


async def test_30_structured_output_is_validated_against_its_schema_and_returned_as_a_value(new_agent, model):
    model.will('{"name": "Oslo", ', '"people": 700000}')
    assert await new_agent().extract(City, "A city?") == City("Oslo", 700_000)
    assert model.calls[0].body["response_format"]["json_schema"]["schema"]["required"] == ["name", "people"]
    for _ in range(2):
        model.will('{"name": "Oslo", "people": "many"}')
    with pytest.raises(OutputError, match=r"Expected `int`, got `str` - at `\$.people`"):
        await new_agent().extract(City, "A city?")
