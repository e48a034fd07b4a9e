import pytest

from agents import Data, Output, OutputError, Thought
from tests.model_service import End, calling, error

SCHEMA = {"type": "object", "properties": {"score": {"type": "integer", "maximum": 5}}, "required": ["score"]}


@pytest.fixture
def scorer(new_agent):
    return new_agent(output=Output.of_schema(SCHEMA))


async def test_json_in_a_code_fence_is_taken(scorer, model):
    model.will('```json\n{"score": 4}\n```\n')
    assert (await scorer.run("Rate")).parts[0].value == {"score": 4}


async def test_a_reply_that_does_not_fit_is_repaired_once_and_the_first_try_is_kept_as_a_thought(scorer, model):
    model.will('{"score": 9}')
    model.will('{"score": 5}')
    assert (await scorer.run("Rate")).parts == (Thought('{"score": 9}'), Data('{"score": 5}'))
    assert "At `$.score`: 9 is greater than the maximum of 5" in model.calls[1].messages[-1][1]


async def test_a_second_miss_is_a_clear_failure(scorer, model):
    with pytest.raises(OutputError, match=r"did not answer in the required format\. JSON is malformed"):
        await scorer.run("Rate")
    assert len(model.calls) == 2


async def test_a_backend_that_refuses_schemas_is_asked_in_words(scorer, model):
    model.will(error(400, "response_format is unavailable"))
    model.will('{"score": 1}')
    assert (await scorer.run("Rate")).text == '{"score": 1}'
    assert ("response_format" in model.calls[1].body, '"maximum":5' in model.calls[1].messages[0][1]) == (False, True)


async def test_tools_run_first_and_not_again_for_the_repair(new_agent, model):
    def count() -> int:
        return 3

    model.will(calling("count"))
    model.will("Three")
    model.will("[3]")
    assert await new_agent(tools=[count]).extract(list[int], "Count") == [3]
    assert [(call.tools, call.results) for call in model.calls[1:]] == [(["count"], ["3"]), ([], ["3"])]


async def test_a_value_that_was_cut_off_is_not_returned(new_agent, model):
    model.will("12", End("length"))
    with pytest.raises(OutputError, match="cut off"):
        await new_agent().extract(int, "Count")


def test_a_schema_fetches_nothing(model):
    with pytest.raises(ValueError, match="not inside it"):
        Output.of_schema({"$ref": f"{model.url}/models"})
    assert model.calls == []


def test_a_format_is_checked():
    with pytest.raises(ValueError, match="'soon' is not a 'date'"):
        Output.of_schema({"type": "string", "format": "date"}).parse('"soon"')
