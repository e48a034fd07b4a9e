import pytest

from agents import Agent, BackendError, Cause, Options
from agents.connectors.gemini import Gemini
from agents.middleware.retry import Retry
from tests.apis import event, gemini
from tests.model_service import End, Raw, calling, error


@pytest.fixture
def agent(model):
    defaults = {"model": "large", "vision": True, "chat_middleware": [Retry(attempts=1)]}
    return lambda **fields: Agent(**{"connector": Gemini(base_url=model.origin), **defaults, **fields})


def chunk(*parts, **fields):
    return event({"candidates": [{"content": {"parts": list(parts)}, **fields}]})


async def test_a_signature_on_any_piece_of_text_goes_back_with_the_whole_text(agent, model):
    signed = {"thoughtSignature": gemini.signature("large")}
    model.will(Raw(200, [chunk({"text": "Pa", **signed}), chunk({"text": "ris"}, finishReason="STOP")]))
    await agent().run("Hi", await agent().run("Hi"), "More")
    assert model.calls[1].body["contents"][1]["parts"] == [{"text": "Paris", **signed}]


async def test_a_calls_id_goes_back_only_if_gemini_gave_it(agent, model):
    model.will(Raw(200, [chunk({"functionCall": {"name": "a", "id": "g1"}}, finishReason="STOP")]))
    model.will(calling("b"))
    await agent().run("Hi")
    parts = [content["parts"][0] for content in model.calls[2].body["contents"]]
    assert [part["functionResponse"].get("id") for part in parts[2::2]] == ["g1", None]


@pytest.mark.parametrize(
    ("effort", "config"),
    [
        ("high", {"thinkingLevel": "HIGH", "includeThoughts": True}),
        ("2048", {"thinkingBudget": 2048, "includeThoughts": True}),
        ("none", {"thinkingBudget": 0}),
    ],
)
async def test_an_effort_is_a_level_or_a_budget(agent, model, effort, config):
    await agent(options=Options(reasoning_effort=effort)).run("Hi")
    assert model.calls[0].body["generationConfig"] == {"thinkingConfig": config}


async def test_a_model_that_cannot_think_still_answers(agent):
    assert (await agent(model="models/small").run("Hi")).text == "Hello there."


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (Raw(200, [event({"promptFeedback": {"blockReason": "SAFETY"}})]), Cause.FILTERED),
        (End("MALFORMED_FUNCTION_CALL"), Cause.UNAVAILABLE),
        (error(429, "Quota exceeded for metric: free_tier_requests, limit: 0, model: large"), Cause.QUOTA),
        (error(429, "Quota exceeded", details=[{"quotaId": "GenerateRequestsPerDayPerProject"}]), Cause.QUOTA),
    ],
)
async def test_geminis_own_faults_get_their_cause(agent, model, step, cause):
    model.will(step)
    with pytest.raises(BackendError) as raised:
        await agent().run("Hi")
    assert raised.value.cause == cause


async def test_a_conversation_with_an_image_model_goes_on_after_a_picture(agent, model):
    model.will("Here.", {"images": [{"image_url": {"url": "data:image/png;base64,YWJj"}}]})
    painter = agent(model="painter")
    assert (await painter.run("Draw", await painter.run("Draw"), "Bigger")).text == "Hello there."
    assert ("image", "YWJj") in model.calls[-1].heard
