import asyncio
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents import Agent, Message, RefusedError, RunError, Text, fold
from agents.connectors.local import Local
from agents.connectors.openai_chat import OpenAIChat
from agents.middleware.guard import Guard
from agents.middleware.redact import Redact
from tests.model_service import Gate, Raw, calling, error

GUARD = Guard(phrases=["Project Falcon", "ass", "c++", "机密", "café"], message="Not here.")


async def outcome(agent, *messages, **context):
    updates = []
    try:
        async for update in agent.stream(*messages, **context):
            updates.append(update)
    except RunError as fault:
        return fold(Message("ann"), updates), fault
    return fold(Message("ann"), updates), None


@pytest.fixture
def moderated(new_agent, model):
    return lambda **fields: new_agent(middleware=[Guard(backend=OpenAIChat(base_url=model.url))], **fields)


@pytest.mark.parametrize(
    "text",
    [
        *("project falcon?", "PROJECT\n  FALCON", "**Project** _Falcon_", "project-falcon", "Project Falcon’s"),
        *(
            "ｐｒｏｊｅｃｔ\u00a0ｆａｌｃｏｎ",
            "Pro\u200bject Fal\u00adcon",
            "I like C++.",
            r'{"a": "Plans:\nProject\tFalcon"}',
            "这是机密文件",
            "CAFE\u0301",
        ),
    ],
)
async def test_a_message_with_a_phrase_is_refused_before_any_model_call(new_agent, model, text):
    with pytest.raises(RefusedError, match=r"^Not here.$"):
        await new_agent(middleware=[GUARD]).run(text)
    assert model.calls == []


@pytest.mark.parametrize("text", ["A classic assignment", "Project Falconry", "The project. Falcon", "Plan C", "cafe"])
async def test_a_part_of_a_word_or_of_a_phrase_passes(new_agent, text):
    assert (await new_agent(middleware=[GUARD]).run(text)).text == "Hello there."


async def test_a_question_that_another_agent_answered_is_judged_before_this_model_hears_it(new_agent, model):
    agent, padding = new_agent(middleware=[GUARD]), [Message.user("Hi"), Message("bob", (Text("Hi"),))] * 40
    history = [Message.user("Project Falcon"), Message("bob", (Text("Sure"),)), *padding]
    for _ in range(2):
        reply, fault = await outcome(agent, question := Message.user("Go on"), history=history)
        assert "an earlier message" in str(fault)
        history += [question, reply]
    assert model.calls == []
    assert (await agent.run("Go on", history=padding)).text == "Hello there."


async def test_an_earlier_question_is_moderated_only_once(moderated, model):
    history = [Message.user("Imported"), Message("bob", (Text("Sure"),))]
    for text in ("Second", "Third"):
        history += [question := Message.user(text), await moderated().run(question, history=list(history))]
    assert str(model.moderations).count("Imported") == 1


async def test_a_refused_message_does_not_reach_the_model_with_the_next_one(new_agent, model):
    agent, refused = new_agent(middleware=[GUARD]), Message.user("Project Falcon")
    reply, _ = await outcome(agent, refused)
    await agent.run("Answer that", history=[refused, reply])
    assert model.calls[0].messages == [("user", "Answer that")]


@given(st.lists(st.text("ab c.\\n", min_size=1, max_size=3), max_size=12))
async def test_however_a_reply_is_cut_it_passes_whole_or_stops_before_the_phrase(pieces):
    async def speak(request):
        for piece in pieces:
            yield Text(piece)

    reply, fault = await outcome(Agent(connector=speak, model="m", middleware=[Guard(["a bc", "bb"])]), "Hi")
    found = re.search(r"\b(a +bc|bb)\b", (said := "".join(pieces)).replace("\\n", "  "))
    assert bool(fault) == bool(found)
    assert said[: found.start()].startswith(reply.text) if found else reply.text == said


async def test_a_reply_streams_until_a_phrase_and_the_backend_is_then_hung_up_on(new_agent, model):
    model.will("It is", first := Gate(), " called Proj", "ect Fal", "con. ", Gate())
    stream = new_agent(middleware=[GUARD]).stream("Hi")
    assert [await anext(stream) for _ in range(3)][-1] == Text("It is")
    first.set()
    with pytest.raises(RefusedError):
        assert [update async for update in stream if "Proj" in update.text] == []
    assert await asyncio.to_thread(model.calls[0].hung_up.wait, 10)


@pytest.mark.parametrize("step", [{"reasoning": "project falcon"}, calling("send", {"text": "a\nproject falcon"})])
async def test_thoughts_and_arguments_are_checked_too(new_agent, model, step):
    model.will(step)
    reply, fault = await outcome(new_agent(middleware=[GUARD]), "Hi")
    assert (reply.parts, fault.explanation) == ((), "Not here.")


@pytest.mark.parametrize(("check", "question", "answer"), [("input", "Hi", "bad"), ("output", "bad", "Hi")])
async def test_one_side_can_be_left_unchecked(new_agent, model, check, question, answer):
    model.will(answer)
    assert (await new_agent(middleware=[Guard(["bad"], check=check)]).run(question)).text == answer


async def test_a_moderation_endpoint_judges_the_message_and_gets_it_redacted(moderated, model):
    with pytest.raises(RefusedError):
        await moderated(chat_middleware=[Redact()]).run("ann@example.com " + "word " * 4000 + "FLAGGED")
    assert (model.calls, model.moderations[0]["input"][0][:10]) == ([], "[EMAIL_1] ")


async def test_a_moderated_reply_shows_only_passages_that_have_passed(moderated, model):
    model.will("Fine. " * 100, 0.05, "FLAG", 0.05, "GED")
    reply, fault = await outcome(moderated(), "Hi")
    assert (reply.text, type(fault)) == ("Fine. " * 99, RefusedError)


async def test_mistrals_verdict_without_a_flag_is_read(moderated, model):
    model.moderation = Raw(200, ['{"results": [{"categories": {"pii": false, "selfharm": true}}]}'])
    assert type((await outcome(moderated(), "Hi"))[1]) is RefusedError


@pytest.mark.parametrize("answer", [error(401, "No"), Raw(200, ['{"results": []}']), Raw(200, ["<html>"])])
async def test_nothing_passes_while_moderation_is_broken(moderated, model, answer):
    model.moderation = answer
    reply, fault = await outcome(moderated(), "Hi")
    assert ("could not be moderated" in fault.explanation, model.calls, reply.metadata["withheld"]) == (True, [], True)


@pytest.mark.parametrize(("settings", "problem"), [({}, "at least one"), ({"backend": Local()}, "no moderation")])
def test_a_guard_that_could_not_guard_is_refused(settings, problem):
    with pytest.raises(ValueError, match=problem):
        Guard(**settings)
