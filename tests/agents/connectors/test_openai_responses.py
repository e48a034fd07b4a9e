import json

import pytest

from agents import Agent, BackendError, Cause, Message, Options
from agents.connectors.openai_responses import OpenAIResponses
from tests.apis import typed
from tests.backends import thought
from tests.model_service import End, Raw, error


@pytest.fixture
def gpt(model):
    def gpt(settings=(), **fields):
        return Agent(**{"connector": OpenAIResponses(base_url=model.url, **dict(settings)), "model": "large", **fields})

    return gpt


def message(text):
    return {"type": "message", "content": [{"type": "output_text", "text": text}]}


async def test_reasoning_and_the_phase_go_back_without_the_messages_id(gpt, model):
    model.will({"reasoning": "hm"}, "Yes.")
    await gpt().run("Hi", await gpt().run("Hi"), "More")
    summary = [{"type": "summary_text", "text": "hm"}]
    assert model.calls[1].body["input"][1:3] == [
        {"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": " large rs_1"},
        {"role": "assistant", "content": "Yes.", "phase": "final_answer"},
    ]


async def test_reasoning_that_led_to_nothing_does_not_go_back(gpt, model):
    model.will("Well", {"reasoning": "hm"}, End("length"))
    await gpt().run("Hi", await gpt().run("Hi"), "More")
    assert (len(model.calls), "rs_" in str(model.calls[1].body)) == (2, False)


async def test_another_organisations_key_gets_the_conversation_without_the_reasoning(gpt, model):
    model.will({"reasoning": "hm"}, "Yes.")
    reply = await gpt({"api_key": "another"}).run("Hi", await gpt().run("Hi"), "More")
    assert (reply.text, ["rs_" in str(call.body) for call in model.calls]) == ("Hello there.", [False, True, False])


async def test_a_model_that_does_not_reason_is_asked_about_that_only_once(gpt, model):
    assert [(await gpt(model="small").run("Hi")).text for _ in range(2)] == ["Hello there."] * 2
    assert len(model.calls) == 4


async def test_the_image_tool_is_offered_only_if_the_admin_says_so(gpt, model):
    await gpt().run("Draw")
    await gpt({"draws": True}).run("Draw")
    assert [call.body.get("tools") for call in model.calls] == [None, [{"type": "image_generation"}]]


async def test_a_limit_below_the_apis_least_is_raised_to_it(gpt, model):
    await gpt(options=Options(max_tokens=1)).run("Hi")
    assert model.calls[0].body["max_output_tokens"] == 16


REASONING = {"type": "reasoning", "summary": [{"text": "One."}, {"text": "Two."}]}
WHOLE = {"object": "response", "status": "completed", "output": [REASONING, message("Yes."), message("No.")]}


@pytest.mark.parametrize(
    "pieces",
    [
        [json.dumps(WHOLE, indent=1)],
        [typed("response.completed", response=WHOLE)],
        [
            *(typed("response.output_item.done", item=item) for item in WHOLE["output"]),
            typed("response.completed", response=WHOLE),
        ],
        [
            typed("response.reasoning_summary_text.delta", delta="One."),
            typed("response.reasoning_summary_part.added"),
            typed("response.reasoning_summary_text.delta", delta="Two."),
            typed("response.output_text.delta", delta="Yes."),
            typed("response.completed", response=WHOLE),
        ],
    ],
    ids=["not streamed", "only the end", "no deltas", "no items"],
)
async def test_each_word_is_read_once_whichever_events_a_server_leaves_out(gpt, model, pieces):
    model.will(Raw(200, pieces))
    reply = await gpt().run("Hi")
    assert (thought(reply), reply.text) == ("One.\n\nTwo.", "Yes.\n\nNo.")


@pytest.mark.parametrize(("code", "cause"), [("bio_policy", Cause.FILTERED), ("invalid_image", Cause.REJECTED)])
async def test_a_failure_that_would_recur_is_not_retried(gpt, model, code, cause):
    model.will(Raw(200, [typed("response.failed", response={"error": {"code": code, "message": "No."}})]))
    with pytest.raises(BackendError) as raised:
        await gpt().run("Hi")
    assert (raised.value.cause, len(model.calls)) == (cause, 1)


async def test_a_link_that_the_backend_cannot_fetch_becomes_a_note(gpt, model):
    model.will(error(400, "Error while downloading https://example.com/gone.png."))
    reply = await gpt(vision=True).run(Message.user(url="https://example.com/gone.png"))
    assert model.calls[1].heard == [("user", "[An image that you cannot see: unnamed]")]
    assert "could not fetch" in reply.metadata["notices"][0]


async def test_a_connection_is_used_again_though_its_body_ends_after_the_last_event(gpt, model):
    for _ in range(3):
        model.will(Raw(200, [typed("response.completed", response=WHOLE)]))
        await gpt().run("Hi")
    assert len({call.port for call in model.calls}) < 3
