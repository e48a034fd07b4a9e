from uuid import uuid4

import pytest

from agents import Text
from chatapp.conversations import branches
from chatapp.conversations.models import Turn
from chatapp.runs.journal import store
from chatapp.runs.models import Entry, Run
from chatapp.runs.opening import open_run
from chatapp.runs.protocol import Decide, Retry
from chatapp.runs.snapshots import catch_up
from tests.chatapp.trees import answer
from tests.model_service import calling, error

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("teams")]


def speakers(leaf):
    return [(turn.message.name, turn.status) for turn in branches.branch(leaf)[1:]]


def allow(user, turn):
    return open_run(user, Decide(uuid4(), turn.conversation_id, turn.pk, "call_1", allow=True))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("@critic look", ["critic"]),
        ("What do you say, @Critic?", ["critic"]),
        ("@plain and (@critic) and @plain", ["plain", "critic"]),
        ("Ask @panel.", ["helper", "critic"]),
        ("me@critic and @critic.com and @critics and @critic/ui", ["helper"]),
        ("`@critic` and\n```\n@critic\n```", ["helper"]),
        ("@critic\ndef f(): ...\n@critic(1)", ["helper"]),
    ],
)
def test_a_mention_brings_in_an_agent_for_one_turn(send, model, text, names):
    last = answer(send(text))
    assert [name for name, _ in speakers(last)] == names
    assert text in model.calls[0].messages[-1][1]
    assert (last.conversation.agent.slug, last.picked) == ("helper", "helper")


def test_regenerating_keeps_to_the_mention_unless_another_agent_is_asked_for(send, ann):
    first = answer(send("@critic look"))
    for insists, name in ((False, "critic"), (True, "plain")):
        again = Retry(uuid4(), first.conversation_id, "plain", first.pk, insists=insists)
        assert answer(open_run(ann, again)).message.name == name


@pytest.mark.parametrize(("text", "agent"), [("@critic @plain", "helper"), ("Hi", "debate")])
def test_a_team_goes_on_after_an_approval(send, ann, model, text, agent):
    for name in ("critic", "helper", "nobody"):
        model.will(name, model="small")
    model.will(calling("calculator", {"expression": "1+1"}), model="sharp")
    waiting = answer(send(text, agent=agent))
    assert speakers(waiting) == [("critic", "waiting")]
    last = answer(allow(ann, waiting))
    assert speakers(last) == [("critic", "complete"), ("helper" if agent == "debate" else "plain", "complete")]
    assert last.conversation.agent.slug == agent


def test_a_failure_ends_the_round_and_retry_goes_on_from_that_speaker(send, ann, model):
    model.will(error(400, "No"), model="sharp")
    failed = answer(send(agent="panel"))
    assert speakers(failed) == [("helper", "complete"), ("critic", "failed")]
    last = answer(open_run(ann, Retry(uuid4(), failed.conversation_id, "panel", failed.pk)))
    assert (last.parent_id, last.status, len(model.calls)) == (failed.parent_id, "complete", 3)


def test_allowing_a_call_in_another_column_chooses_it(send, ann, model):
    model.will(calling("calculator", {"expression": "1+1"}), model="sharp")
    first, second = branches.abreast(answer(send(agent="duel")))
    assert (first.status, second.status) == ("complete", "waiting")
    last = answer(allow(ann, second))
    assert (last, last.status) == (second, "complete")


def test_every_column_is_live_until_the_last_ends_and_keeps_its_own_words_through_a_crash(send, ann):
    opening = send(agent="duel")
    first, second = opening.replies
    store([Entry.of(opening.run, seq, turn.pk, [Text(f"W{seq} ")]) for seq, turn in enumerate([first, second] * 2, 2)])
    assert list(catch_up(ann, opening.conversation.pk, 0).tails.values()) == [
        ['<p dir="auto">W2 W4</p>'],
        ['<p dir="auto">W3 W5</p>'],
    ]
    Turn.objects.filter(pk=first.pk).update(status="complete")
    assert send(conversation=opening.conversation.pk).busy
    with pytest.raises(branches.BusyError):
        branches.show(second)
    Run.objects.get().interrupt()
    second.refresh_from_db()
    assert (second.status, second.message.text) == ("interrupted", "W3 W5 ")
