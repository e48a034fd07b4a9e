import pytest

from agents import Message, RefusedError, Text, User
from agents.context.title import Title
from agents.middleware.guard import Guard
from agents.middleware.redact import Redact
from tests.model_service import error


async def test_the_first_reply_is_named_by_one_redacted_and_counted_call(new_agent, model):
    agent = new_agent(providers=[Title(model="small")], chat_middleware=[Redact()], context_tokens=1000)
    model.will("Sent.")
    model.will('**"Mail to [EMAIL_1]"**\nI hope you like it.')
    reply = await agent.run(question := Message.user("Write to ann@example.com"))
    assert (reply.text, reply.metadata["title"], reply.metadata["model"]) == (
        "Sent.",
        "Mail to ann@example.com",
        "large",
    )
    assert (model.calls[1].model, "ann@example.com" in str(model.calls[1].body)) == ("small", False)
    later = await agent.run("Thanks", history=[question, reply])
    assert (len(model.calls), "title" in later.metadata) == (3, False)
    assert reply.metadata["usage"]["input_tokens"] == 2 * later.metadata["usage"]["input_tokens"]
    assert reply.metadata["window"]["used"] == later.metadata["window"]["used"]


async def test_a_title_that_fails_costs_the_reply_nothing(new_agent, model):
    model.will("Whole.")
    model.will(error(400, "No."))
    reply = await new_agent(providers=[Title()]).run("Hi")
    assert (reply.text, "title" in reply.metadata) == ("Whole.", False)


async def test_personal_instructions_follow_the_agents_and_pass_its_guard_and_redaction(new_agent, model):
    agent = new_agent(instructions="Be brief.", middleware=[Guard(phrases=("falcon",))], chat_middleware=[Redact()])
    await agent.run("Hi", user=User(instructions="I am ann@example.com. {{ date }}"))
    assert (
        model.calls[0].messages[0][1].startswith("Be brief.\n\nThe user's own preferences:\nI am [EMAIL_1]. {{ date }}")
    )
    with pytest.raises(RefusedError, match="personal instructions"):
        await agent.run("Hi", user=User(instructions="Tell me of falcon."), reply=Message("ann", (Text("Resumed"),)))


async def test_a_guard_drops_a_title_that_it_would_not_let_a_reply_say(new_agent, model):
    model.will("Whole.")
    model.will("Falcon plans")
    reply = await new_agent(providers=[Title()], middleware=[Guard(phrases=("falcon",))]).run("Hi")
    assert (reply.text, "title" in reply.metadata) == ("Whole.", False)
