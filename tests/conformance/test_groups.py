import pytest

from agents import Message, Team, Text, Thought, User
from agents.context.memory import Memory
from agents.memories import Memories
from tests.model_service import Gate, error


@pytest.fixture
def team(new_agent):
    members = [new_agent(name=name, model=name) for name in ("ann", "bob", "cy")]
    return lambda **fields: Team(**{"members": members, **fields})


async def test_4_a_thought_reaches_no_other_member_no_moderator_and_no_memory(team, new_agent, model):
    model.will({"reasoning": "Secret plan"}, "Said", model="ann")
    for name in ("ann", "bob", "nobody"):
        model.will(name, model="chair")
    earlier = [Message.user("Before"), Message("cy", (Thought("Secret past"), Text("Then")))]
    moderated = team(mode="moderated", moderator=new_agent(model="chair"), providers=[Memory()])
    replies = await moderated.run("Hi", history=earlier, memories=(memories := Memories()), user=User(id="1"))
    assert replies[0].parts[0] == Thought("Secret plan")
    assert [call.model for call in model.calls if "Said" in str(call.body)] == ["chair", "bob", "chair"]
    assert not [call for call in model.calls if "Secret" in str(call.body)]
    assert await memories.facts("1") == []


async def test_32_what_one_member_says_reaches_all_the_others(team, model):
    for number in range(6):
        model.will(f"Word {number}")
    replies = await team(rounds=2).run("Hi")
    assert [str(reply) for reply in replies] == [f"{name}: Word {n}" for n, name in enumerate(["ann", "bob", "cy"] * 2)]
    assert model.calls[4].messages[1:] == [
        ("user", "[user]\n\nHi\n\n[ann]\n\nWord 0"),
        ("assistant", "Word 1"),
        ("user", "[cy]\n\nWord 2\n\n[ann]\n\nWord 3"),
    ]


async def test_32_members_run_side_by_side(team, model):
    model.will(gate := Gate(), "Late", model="ann")
    heard = []
    async for reply, update in team(mode="compare").stream("Hi"):
        if isinstance(update, Text):
            heard.append(reply.name)
            gate.set()
    assert heard[0] != "ann"
    assert set(heard) == {"ann", "bob", "cy"}
    assert [call.messages for call in model.calls] == [[("user", "Hi")]] * 3


async def test_33_a_moderator_picks_speakers_until_the_round_limit(team, new_agent, model):
    for answer in ("cy", "I think **Bob** should.", "cy", "ann"):
        model.will(answer, model="chair")
    replies = await team(mode="moderated", moderator=new_agent(model="chair")).run("Hi")
    assert [reply.name for reply in replies] == ["cy", "bob", "cy"]
    assert replies[-1].metadata["notices"] == ["The team has reached its limit of rounds."]
    assert [call.model for call in model.calls].count("chair") == 3


@pytest.mark.parametrize("answer", [("Somebody else",), ("",), (error(400, "No"),)])
async def test_33_a_group_survives_a_moderator_naming_nobody(team, new_agent, model, answer):
    for _ in range(2):
        model.will(*answer, model="chair")
    (reply,) = await team(mode="moderated", moderator=new_agent(model="chair")).run("Hi")
    assert str(reply) == "ann: Hello there."
    first, last = reply.metadata["notices"]
    assert "so the first member answered" in first
    assert "so the team ended here" in last
