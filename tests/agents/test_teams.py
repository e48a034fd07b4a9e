import asyncio
from contextlib import aclosing

import pytest

from agents import BackendError, Message, RefusedError, Team, Text, Tool, ToolResult, User, calls
from agents.context.memory import Memory
from agents.context.title import Title
from agents.memories import Memories
from agents.middleware.guard import Guard
from agents.middleware.redact import Redact
from agents.remote.a2a import A2A
from agents.tools.agent import Delegate
from agents.trace import Step
from tests.model_service import Gate, calling, error


def pay(amount: int) -> str:
    return f"Paid {amount}."


@pytest.fixture
def ann(new_agent):
    return new_agent(model="ann", tools=[Tool.of(pay, approval=True)])


@pytest.fixture
def bob(new_agent):
    return new_agent(name="bob", model="bob")


async def test_a_round_waits_for_an_approval_and_goes_on_from_the_stored_reply(ann, bob, model):
    team = Team(members=[bob, ann], rounds=2)
    model.will(calling("pay", {"amount": 5}), model="ann")
    first, waiting = await team.run("Pay")
    decided = calls.decide(Message.from_json(waiting.to_json()), "call_1", allow=True, by="me")
    rest = await team.run("Pay", first, reply=decided)
    assert [reply.name for reply in rest] == ["ann", "bob", "ann"]
    assert ToolResult("call_1", "Paid 5.") in rest[0].parts
    assert "Paid" not in str(model.calls[3].body)


async def test_a_failure_ends_a_round_but_not_the_other_columns(ann, bob, model):
    for _ in range(2):
        model.will(error(400, "No"), model="ann")
    with pytest.raises(BackendError):
        await Team(members=[ann, bob]).run("Hi")
    failed, answered = await Team(members=[ann, bob], mode="compare").run("Hi")
    assert "rejected" in failed.metadata["error"]["explanation"]
    assert answered.text == "Hello there."


async def test_closing_the_stream_stops_every_column(ann, bob, model):
    for _ in range(2):
        model.will("Word", Gate())
    spoken = 0
    async with aclosing(Team(members=[ann, bob], mode="compare").stream("Hi")) as stream:
        async for _reply, update in stream:
            if (spoken := spoken + isinstance(update, Text)) == 2:
                break
    assert [await asyncio.to_thread(call.hung_up.wait, 20) for call in model.calls] == [True, True]


async def test_a_teams_layers_cover_every_member_and_the_moderator(ann, bob, model):
    team = Team(
        members=[ann, bob],
        mode="moderated",
        instructions="Be kind.",
        chat_middleware=[Redact()],
        middleware=[Guard(phrases=["falcon"])],
    )
    model.will("bob")
    await team.run("I am eve@example.com")
    assert len(model.calls) == 3
    assert all("Be kind." in call.messages[0][1] and "eve@" not in str(call.body) for call in model.calls)
    with pytest.raises(RefusedError):
        await team.run("About Falcon")
    assert len(model.calls) == 3


async def test_a_question_that_a_later_speaker_refused_is_not_sent_again(ann, model):
    history = [Message.user("Falcon"), Message("ann", (Text("Yes"),)), Message("bob", metadata={"withheld": True})]
    await ann.run("More", history=history)
    assert "Falcon" not in str(model.calls[0].body)


async def test_only_the_first_speaker_names_the_conversation(ann, bob, model):
    replies = await Team(members=[ann, bob], providers=[Title()]).run("Hi")
    assert ["title" in reply.metadata for reply in replies] == [True, False]


@pytest.mark.parametrize(
    ("fields", "problem"),
    [({"rounds": 11}, "rounds"), ({"mode": "compare", "rounds": 2}, "rounds"), ({"mode": "x"}, "mode")],
)
def test_a_team_that_cannot_work_is_refused(ann, bob, fields, problem):
    with pytest.raises(ValueError, match=problem):
        Team(members=[ann, bob], **fields)
    with pytest.raises(ValueError, match="name of its own"):
        Team(members=[ann, ann])


async def test_an_agent_as_a_tool_hears_only_its_task_and_a_call_that_needs_approval_is_denied(new_agent, ann, model):
    model.will(calling("ask_ann", {"task": "Pay eve@example.com"}))
    model.will(calling("pay", {"amount": 5}), model="ann")
    model.will("I could not pay [EMAIL_1].", model="ann")
    boss = new_agent(name="boss", tools=[Delegate(agent=ann)], chat_middleware=[Redact()])
    reply = await boss.run("Private")
    assert model.calls[1].messages[1:] == [("user", "Pay [EMAIL_1]")]
    assert "needs approval" in model.calls[2].results[0]
    assert reply.parts[1] == ToolResult("call_1", "I could not pay eve@example.com.")
    assert reply.metadata["notices"] == ["ann called pay (denied)."]
    alone = await new_agent().run("Hi")
    assert reply.metadata["usage"]["output_tokens"] > 2 * alone.metadata["usage"]["output_tokens"]


async def test_a_team_as_a_tool_reports_each_speaker_and_a_failure(new_agent, ann, bob, model):
    model.will(calling("ask_panel", {"task": "Think"}))
    model.will(error(400, "No"), model="bob")
    reply = await new_agent(name="boss", tools=[Delegate(agent=Team(members=[ann, bob], name="panel"))]).run("Hi")
    assert (reply.parts[1].outcome, reply.parts[1].text) == (
        "failed",
        "Hello there.\n[The agent failed. The model service rejected the request.]",
    )


async def test_a_team_that_compares_reports_in_its_members_order_and_fails_its_call_if_all_fail(
    new_agent, ann, bob, model
):
    boss = new_agent(name="boss", tools=[Delegate(agent=Team(members=[ann, bob], name="duel", mode="compare"))])
    model.will(calling("ask_duel", {"task": "Think"}))
    model.will(0.2, "Slowly", model="ann")
    assert (await boss.run("Hi")).parts[1] == ToolResult("call_1", "ann: Slowly\n\nbob: Hello there.")

    model.will(calling("ask_duel", {"task": "Think"}))
    for member in ("ann", "bob"):
        model.will(error(400, "No"), model=member)
    assert (await boss.run("Hi")).parts[1].outcome == "failed"


async def test_someone_who_may_not_use_an_agent_is_not_offered_it_at_any_depth(new_agent, ann, model):
    middle = new_agent(name="middle", tools=[Delegate(agent=ann)])
    model.will(calling("ask_middle", {"task": "Ask Ann"}))
    model.will(calling("ask_ann", {"task": "Tell"}))
    await new_agent(name="boss", tools=[Delegate(agent=middle)]).run("Hi", user=User(barred=frozenset({"ann"})))
    assert model.calls[1].tools == []
    assert "ann" not in [call.model for call in model.calls]


async def test_an_input_guard_judges_the_question_and_not_what_members_said(ann, bob, model):
    team = Team(members=[ann, bob], mode="moderated", middleware=[Guard(phrases=["password"], check="input")])
    for said in ("ann", "Reset your password.", "bob"):
        model.will(said, model="ann")
    history = [Message.user("Help"), Message("ann", (Text("Your password?"),))]
    assert [reply.name for reply in await team.run("Thanks", history=history)] == ["ann", "bob"]


async def test_a_long_reply_is_shortened_for_a_small_window_and_an_overflow_does_not_blame_the_question(
    ann, new_agent, model
):
    team = Team(members=[ann, new_agent(name="bob", context_tokens=1000)])
    model.will("word " * 3000)
    model.will(error(400, "Too long", code="context_length_exceeded"))
    updates = []
    with pytest.raises(BackendError):  # noqa: PT012
        async for _reply, update in team.stream("My order is 4711"):
            updates.append(update)
    assert len(model.calls[1].messages[-1][1]) < 2000
    assert "shortened" in str(updates)
    assert "withheld" not in str(updates)


async def test_an_empty_reply_ends_the_round(ann, bob, model):
    model.will("")
    assert len(await Team(members=[ann, bob]).run("Hi")) == 1


async def test_a_remote_member_is_told_who_spoke(ann, new_agent, a2a, model):
    far = new_agent(name="far", connector=A2A(base_url=a2a.url))
    await Team(members=[far, ann], rounds=2).run("Hi", trace=(trace := Step()))

    def sent(step):
        return [step.sent] * (step.name == "large") + [body for child in step.children for body in sent(child)]

    assert b"[The new message, from ann]" in sent(trace)[1]


async def test_a_secret_that_only_its_label_gave_away_is_hidden_from_a_tool_agent_and_never_remembered(
    new_agent, bob, model
):
    model.will(
        calling("ask_bob", {"task": "Is [KEY_1] strong?"}),
        calling("remember", {"fact": "Uses [KEY_1]"}, id="2", index=1),
    )
    boss = new_agent(tools=[Delegate(agent=bob)], providers=[Memory()], chat_middleware=[Redact()])
    await boss.run("My api_key = Zx81kQp0Lm44vTy7Rb29Hs", memories=(memories := Memories()))
    assert len(model.calls) == 3
    assert "Zx81" not in str([call.body for call in model.calls])
    assert await memories.facts("") == []


async def test_what_a_tool_agent_did_before_its_time_ran_out_is_reported(new_agent, ann, model):
    model.will(calling("ask_ann", {"task": "Pay"}))
    model.will(calling("pay", {"amount": 5}), model="ann")
    model.will(Gate(), model="ann")
    reply = await new_agent(name="boss", tools=[Delegate(agent=ann, timeout=5)]).run("Hi")
    assert "did not finish within 5 s" in reply.parts[1].text
    assert reply.metadata["notices"] == ["ann called pay (denied)."]
