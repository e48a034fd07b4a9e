import pytest

from agents import BackendError, Image, Message, Text
from agents.connectors.openai_chat import OpenAIChat
from agents.middleware.fallback import Fallback
from agents.middleware.redact import Redact
from agents.middleware.retry import Retry
from agents.middleware.timeout import Timeout
from tests.model_service import DROP, Gate, error


@pytest.fixture
def spare(model):
    return OpenAIChat(base_url=model.url, api_key="spare-key")


async def test_another_backend_answers_once_the_retries_are_spent_and_the_reply_says_who(new_agent, model, spare):
    for _ in range(2):
        model.will(error(503, "Down"))
    reply = await new_agent(chat_middleware=[Fallback(spare, "small"), Retry(2, 0)]).run("Hi")
    assert [call.body["model"] for call in model.calls] == ["large", "large", "small"]
    assert [call.key for call in model.calls] == ["", "", "spare-key"]
    assert (reply.text, reply.metadata["model"]) == ("Hello there.", "small")
    assert reply.metadata["notices"][0].startswith("small answered in place of large. The model service is unavailable")


async def test_several_are_tried_once_each_in_the_order_listed(new_agent, model, spare):
    for _ in range(3):
        model.will(error(401, "No"))
    with pytest.raises(BackendError):
        await new_agent(chat_middleware=[Fallback(spare, "second"), Fallback(spare, "third")]).run("Hi")
    assert [call.body["model"] for call in model.calls] == ["large", "second", "third"]


@pytest.mark.parametrize("steps", [["Half", DROP], [error(400, "Blocked", code="content_filter")]])
async def test_it_does_not_step_in_after_a_word_or_for_a_content_filter(new_agent, model, spare, steps):
    model.will(*steps)
    with pytest.raises(BackendError):
        await new_agent(chat_middleware=[Fallback(spare, "small")]).run("Hi")
    assert len(model.calls) == 1


async def test_it_takes_over_from_a_timeout_and_is_redacted_wherever_redact_stands(new_agent, model, spare):
    model.will(Gate())
    layers = [Fallback(spare, "small", vision=False), Timeout(silence=1), Redact()]
    await new_agent(chat_middleware=layers, vision=True).run(Message.user("ann@example.com", Image("a.png", name="a")))
    assert model.calls[-1].messages[-1] == ("user", "[EMAIL_1]\n\n[An image that you cannot see: a]")


async def test_if_all_fail_the_first_cause_is_told_and_staff_get_the_others(new_agent, model, spare):
    model.will(error(402, "No funds"))
    model.will(error(404, "No such model"))
    with pytest.raises(BackendError, match=r"out of credit.*No funds Then small: .*No such model"):
        await new_agent(chat_middleware=[Fallback(spare, "small")]).run("Hi")


async def test_a_fallbacks_smaller_window_does_not_outlast_the_outage(new_agent, model, spare):
    agent = new_agent(chat_middleware=[Fallback(spare, "small")])
    history = [message for _ in range(8) for message in (Message.user("q"), Message("ann", (Text("a"),)))]
    for step in (error(401, "No"), error(400, "Over the context length"), error(401, "No")):
        model.will(step)
    history += [question := Message.user("now"), await agent.run(question, history=history)]
    await agent.run("later", history=history)
    assert [(call.body["model"], len(call.messages)) for call in model.calls[3:]] == [("small", 9), ("large", 19)]
