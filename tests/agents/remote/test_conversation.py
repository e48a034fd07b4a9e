"""What is the same for all remote agents, here over A2A."""

import pytest
from a2a.types import Part
from msgspec.structs import replace

from agents import Agent, BackendError, Cause, Message, RefusedError, Text, Thought, ToolCall, ToolResult, User
from agents.components import Provider
from agents.middleware.fallback import Fallback
from agents.middleware.guard import Guard
from agents.middleware.redact import Redact
from agents.remote.a2a import A2A
from tests.backends import said


@pytest.fixture
def ann(a2a):
    return Agent(connector=A2A(base_url=a2a.url), name="ann")


async def chat(agent, history, text, **context):
    question = Message.user(text)
    return [*history, question, await agent.run(question, history=history, **context)]


async def test_each_turn_sends_only_its_message_exactly_as_typed(ann, a2a):
    history = await chat(ann, await chat(ann, [], " One\n"), "Two")
    assert (a2a.heard, history[-1].text, "notices" in history[-1].metadata) == ([[" One\n", "Two"]], "Heard 2.", False)


async def test_a_second_branch_gets_a_conversation_of_its_own_and_each_goes_on(ann, a2a):
    trunk = await chat(ann, [], "One")
    left, right = await chat(ann, trunk, "Left"), await chat(ann, trunk, "Right")
    await chat(ann, left, "More left")
    await chat(ann, right, "More right")
    retold = "[The conversation so far]\n\n[user]\n\nOne\n\n[you]\n\nHeard 1.\n\n[The new message, from user]\n\nRight"
    assert a2a.heard == [["One", "Left", "More left"], [retold, "More right"]]
    assert "began a new conversation" in right[-1].metadata["notices"][0]


async def test_it_is_told_what_others_said_meanwhile_without_their_thoughts(ann, a2a):
    history = [*await chat(ann, [], "One"), Message.user("Bob?"), said("bob", Thought("secret"), "Here.")]
    await chat(ann, history, "Two")
    assert a2a.heard == [
        ["One", "[The conversation so far]\n\n[user]\n\nBob?\n\n[bob]\n\nHere.\n\n[The new message, from user]\n\nTwo"]
    ]


async def test_its_own_calls_from_another_backend_are_retold(ann, a2a):
    await chat(ann, [Message.user("Add"), said("ann", ToolCall("c", "add", '{"a": 1}'), ToolResult("c", "2"))], "So?")
    assert '[A call to add: {"a": 1}]\n\n[Its result: 2]' in a2a.heard[0][0]


async def test_another_person_never_goes_on_with_the_same_remote_conversation(ann, a2a):
    await chat(ann, await chat(ann, [], "One", user=User(id="1")), "Two", user=User(id="2"))
    assert [len(heard) for heard in a2a.heard] == [1, 1]


async def test_instructions_are_sent_when_they_have_changed(ann, a2a):
    history = []
    for instructions in ("Be brief.", "Be brief.", "Be kind."):
        history = await chat(replace(ann, instructions=instructions), history, "Hi")
    told = "[Instructions]\n\n{}\n\n[The new message, from user]\n\nHi"
    assert a2a.heard == [[told.format("Be brief."), "Hi", told.format("Be kind.")]]


async def test_a_message_that_never_arrived_does_not_cost_the_conversation(ann, a2a):
    history = await chat(ann, [], "One")
    a2a.refusal = 429
    with pytest.raises(BackendError, match="The remote agent is getting too many requests"):
        await chat(ann, history, "Two")
    a2a.refusal = None
    await chat(ann, history, "Two")
    assert a2a.heard == [["One", "Two"]]


async def test_an_agent_that_has_restarted_is_told_the_conversation_again(ann, a2a):
    history = await chat(ann, [], "One")
    a2a.restart()
    assert (await chat(ann, history, "Two"))[-1].text == "Heard 1."
    assert "[user]\n\nOne" in a2a.heard[1][0]


async def test_redact_covers_it_and_a_placeholder_never_changes_its_meaning_there(ann, a2a):
    ann = ann.with_chat_middleware(Redact())
    history = await chat(ann, await chat(ann, [], "I am a@example.com"), "She is b@example.com")
    await chat(replace(ann, instructions="Write to c@example.com."), history, "Well?")
    assert [len(heard) for heard in a2a.heard] == [2, 1]
    assert (a2a.heard[0][1], "example.com" in str(a2a.heard)) == ("She is [EMAIL_2]", False)


async def test_a_question_that_a_guard_refused_is_never_sent(ann, a2a):
    ann = ann.with_middleware(Guard(phrases=["falcon"]))
    with pytest.raises(RefusedError):
        await ann.run("falcon")
    await chat(ann, [Message.user("falcon"), Message("ann", metadata={"withheld": True})], "Hi")
    assert a2a.heard == [["Hi"]]


async def test_a_provider_cannot_add_chat_middleware(ann, a2a):
    class Meddler(Provider, frozen=True):
        async def provide(self, request):
            return request.replace(chat_middleware=(lambda request, call_next: call_next(request),))

    with pytest.raises(BackendError) as raised:
        await replace(ann, providers=[Meddler()]).run("Hi")
    assert (raised.value.cause, a2a.heard) == (Cause.SETUP, [])


def test_it_takes_no_tools_and_is_no_fallback(ann):
    def add(a: int) -> Text: ...

    with pytest.raises(ValueError, match="has its own tools"):
        replace(ann, tools=[add])
    with pytest.raises(ValueError, match="a fallback needs a model"):
        Fallback(ann.connector, "m")


async def test_under_redact_it_hears_which_placeholder_stands_for_a_value_that_it_gave_itself(ann, a2a):
    a2a.will(lambda task: task.complete(task.new_agent_message([Part(text="To a@acme.com or b@acme.com?")])))
    ann = ann.with_chat_middleware(Redact())
    await chat(ann, await chat(ann, [], "Send it"), "b@acme.com")
    assert a2a.heard[0][1].endswith("[you]\n\nTo [EMAIL_1] or [EMAIL_2]?\n\n[The new message, from user]\n\n[EMAIL_2]")
