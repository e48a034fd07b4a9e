import openai
import pydantic
import pytest

from tests.model_service import calling

ASKED = [{"role": "user", "content": "Weather?"}]
WEATHER = {"type": "function", "function": {"name": "weather", "parameters": {"type": "object"}}}
CLOCK = {"type": "function", "function": {"name": "clock"}}


class Place(pydantic.BaseModel):
    city: str = pydantic.Field(pattern="^[A-Z]")


@pytest.fixture
def completions(shop, sdk):
    return sdk(shop.person()).chat.completions


@pytest.fixture(params=["whole", "streamed"])
def ask(request, completions):
    def ask(messages=ASKED, model="shopper", **options):
        if request.param == "whole":
            return (completions.parse if "response_format" in options else completions.create)(
                model=model, messages=messages, **options
            )
        with completions.stream(model=model, messages=messages, **options) as stream:
            return stream.get_final_completion()

    return ask


def answering(choice, *results):
    calls = [
        {"id": c.id, "type": "function", "function": {"name": c.function.name, "arguments": c.function.arguments}}
        for c in choice.message.tool_calls
    ]
    answers = [
        {"role": "tool", "tool_call_id": call["id"], "content": result}
        for call, result in zip(calls, results, strict=True)
    ]
    return [*ASKED, {"role": "assistant", "content": choice.message.content, "tool_calls": calls}, *answers]


def test_the_callers_tools_go_back_to_it_and_the_agents_own_run_once(ask, model):
    model.will(
        "Adding.", calling("calculator", {"expression": "20+1"}), calling("weather", {"at": "x"}, id="b", index=1)
    )
    (choice,) = ask(tools=[WEATHER]).choices
    (call,) = choice.message.tool_calls
    assert (choice.finish_reason, call.function.name, call.function.arguments) == (
        "tool_calls",
        "weather",
        '{"at": "x"}',
    )
    model.will("Sunny.")
    assert ask(answering(choice, "Sun, says ann@example.com"), tools=[WEATHER]).choices[0].message.content == "Sunny."
    assert model.calls[1].results == ["21", "Sun, says [EMAIL_1]"]


def test_a_reply_that_the_caller_has_edited_goes_to_the_model_as_edited(completions, model):
    model.will(calling("weather", {"at": "x"}), calling("clock", id="b", index=1))
    (choice,) = completions.create(model="shopper", messages=ASKED, tools=[WEATHER, CLOCK]).choices
    choice.message.tool_calls.pop()
    choice.message.tool_calls[0].function.arguments = '{"at": "y"}'
    completions.create(model="shopper", messages=answering(choice, "Sun"), tools=[WEATHER])
    assert model.calls[1].heard[1:] == [("call", ("weather", {"at": "y"})), ("tool", "Sun")]


def test_swapping_two_arguments_is_an_edit(completions, model):
    model.will(calling("weather", {"from": "x", "to": "y"}))
    (choice,) = completions.create(model="shopper", messages=ASKED, tools=[WEATHER]).choices
    choice.message.tool_calls[0].function.arguments = '{"from": "y", "to": "x"}'
    completions.create(model="shopper", messages=answering(choice, "Sun"), tools=[WEATHER])
    assert model.calls[1].heard[1] == ("call", ("weather", {"from": "y", "to": "x"}))


def test_what_was_kept_of_a_reply_is_no_other_persons(shop, sdk, completions, model):
    model.will(calling("calculator", {"expression": "20+1"}), calling("weather", id="b", index=1))
    (choice,) = completions.create(model="shopper", messages=ASKED, tools=[WEATHER]).choices
    sdk(shop.person()).chat.completions.create(model="shopper", messages=answering(choice, "Sun"), tools=[WEATHER])
    assert model.calls[1].results == ["Sun"]


def test_a_tool_that_needs_approval_is_denied_with_the_reason(ask, shop, model):
    model.will("Paying.", calling("pay", {"amount": 5}))
    model.will("I may not.")
    answer = ask()
    reason = "This call was denied: it needs approval, and nobody can be asked here."
    assert (answer.choices[0].message.content, shop.mcp.paid, model.calls[1].results) == (
        "Paying.\n\nI may not.",
        [],
        [reason],
    )
    assert answer.choices[0].message.parley == {"tool_calls": [{"name": "pay", "outcome": "denied", "reason": reason}]}


def test_a_callers_tool_cannot_take_the_place_of_one_that_needs_approval(completions, shop, model):
    model.will(calling("pay_2", {"amount": 5}))
    completions.create(model="shopper", messages=ASKED, tools=[{"type": "function", "function": {"name": "pay"}}])
    assert ("denied" in model.calls[1].results[0], shop.mcp.paid) == (True, [])


def test_a_named_tool_is_the_only_one_and_has_to_be_called(completions, model):
    forced = {"model": "shopper", "messages": ASKED, "tools": [WEATHER, CLOCK], "tool_choice": CLOCK}
    model.will(calling("clock"), calling("clock", id="b", index=1))
    assert len(completions.create(**forced, parallel_tool_calls=False).choices[0].message.tool_calls) == 1
    assert (model.calls[0].tools, model.calls[0].body["tool_choice"]) == (["clock"], "required")
    with pytest.raises(openai.InternalServerError, match="called no tool"):
        completions.create(**forced)


def test_structured_output_is_the_json_alone_after_a_repair(ask, model):
    model.will('{"city": "oslo"}')
    model.will('```json\n{"city": ', '"Oslo"}\n```')
    assert ask(model="helper", response_format=Place).choices[0].message.parsed == Place(city="Oslo")


def test_a_careless_pattern_in_a_schema_fails_soon(completions, model):
    schema = {"name": "a", "schema": {"type": "string", "pattern": "^(a|aa)+$"}}
    model.will('"b"')
    model.will(f'"{"a" * 80}b"')
    with pytest.raises(openai.InternalServerError, match="take too long"):
        completions.create(
            model="helper", messages=ASKED, response_format={"type": "json_schema", "json_schema": schema}
        )


CALLED = {
    "role": "assistant",
    "tool_calls": [{"id": "a", "type": "function", "function": {"name": "clock", "arguments": "{}"}}],
}


@pytest.mark.parametrize(
    "messages",
    [
        [{"role": "user", "content": "Project Falcon?"}],
        [{"role": "system", "content": "Project Falcon"}, *ASKED],
        [{"role": "user", "content": "Hi", "name": "Project Falcon"}, *ASKED],
        [{"role": "user", "content": "Project Falcon?"}, {"role": "assistant", "content": "Yes"}, *ASKED],
        [*ASKED, {"role": "assistant", "content": "Project Falcon"}, *ASKED],
        [*ASKED, CALLED, {"role": "tool", "tool_call_id": "a", "content": "Project Falcon"}],
    ],
)
def test_a_guard_judges_all_that_the_caller_wrote(completions, model, messages):
    with pytest.raises(openai.BadRequestError, match="Not here") as raised:
        completions.create(model="shopper", messages=messages)
    assert (raised.value.code, model.calls) == ("content_policy_violation", [])


def test_a_guard_judges_the_callers_schemas_too(completions):
    schema = {"type": "object", "description": "Project Falcon"}
    tools, wanted = (
        [{"type": "function", "function": {"name": "a", "parameters": schema}}],
        {"name": "a", "schema": schema},
    )
    for given in ({"tools": tools}, {"response_format": {"type": "json_schema", "json_schema": wanted}}):
        with pytest.raises(openai.BadRequestError, match="Not here"):
            completions.create(model="shopper", messages=ASKED, **given)
