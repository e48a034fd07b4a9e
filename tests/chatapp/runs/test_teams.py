import asyncio
import tomllib
from uuid import uuid4

import pytest

from agents import Text
from chatapp.catalog import document
from chatapp.conversations import branches
from chatapp.conversations.models import Turn
from chatapp.runs.commands import execute
from chatapp.runs.journal import store
from chatapp.runs.models import Entry, Run
from chatapp.runs.opening import open_run
from chatapp.runs.protocol import Decide, Retry, Stop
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
        ('**@critic**,"@plain"', ["critic", "plain"]),
        ("请@critic请看\nclass sizes matter", ["critic"]),
        ("~~~\n@critic\n~~~\n\n    @critic\n`` @critic ``", ["helper"]),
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


def test_deciding_a_call_in_another_column_does_not_choose_it(send, ann, model):
    model.will(calling("calculator", {"expression": "1+1"}), model="sharp")
    first, second = branches.abreast(answer(send(agent="duel")))
    assert (first.status, second.status) == ("complete", "waiting")
    last = answer(allow(ann, second))
    assert (last, branches.abreast(last)[1].status) == (first, "complete")


def test_coming_back_from_another_column_shows_all_that_followed(send):
    first = last = answer(send(agent="duel"))
    for _ in range(2):
        last = answer(send(agent="duel", conversation=first.conversation_id))
    branches.show(branches.abreast(first)[1])
    assert branches.end_of(first.parent) in {turn.pk for turn in branches.abreast(last)}
    assert [turn.message.name for turn in branches.abreast(first)] == ["helper", "critic"]


def test_going_on_closes_the_calls_that_wait_in_any_column(send, model):
    model.will(calling("calculator", {"expression": "1+1"}), model="sharp")
    send(conversation=answer(send(agent="duel")).conversation_id)
    assert not Turn.objects.filter(status="waiting").exists()


def test_the_conversation_does_not_go_on_from_a_column_that_failed(send, model):
    model.will(error(400, "No"), model="large")
    assert speakers(answer(send(agent="duel"))) == [("critic", "complete")]


def test_a_question_that_one_column_refused_is_kept_from_that_member_alone(send, model):
    guarded = (
        '[agents.critic]\nbackend = "lab"\nmodel = "sharp"\nmiddleware = [{ use = "guard", phrases = ["falcon"] }]'
    )
    document.apply(tomllib.loads(guarded))
    answer(send("More", agent="duel", conversation=answer(send("Falcon", agent="duel")).conversation_id))
    assert {call.model: "Falcon" in str(call.body) for call in model.calls[1:]} == {"large": True, "sharp": False}


def test_a_stop_that_names_any_turn_of_the_run_stops_it_and_one_of_an_earlier_run_does_not(send, ann):
    earlier = answer(send(agent="duel"))
    opening = send(agent="duel", conversation=earlier.conversation_id)
    Turn.objects.filter(pk=opening.replies[0].pk).update(status="complete")
    for turn, is_stopped in ((earlier, False), (opening.replies[0], True)):
        asyncio.run(execute(ann, Stop(turn.conversation_id, turn.pk)))
        assert Run.objects.get().stop_requested == is_stopped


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
