import asyncio
from datetime import date, timedelta
from uuid import uuid4

import pytest
from django.contrib.auth.models import Group
from django.utils import timezone

from chatapp.catalog.models import Quota
from chatapp.conversations.models import Conversation, Turn
from chatapp.runs.opening import Opening, open_run
from chatapp.runs.protocol import Decide
from chatapp.runs.runner import Runner, live
from chatapp.usage import quotas
from chatapp.usage.models import Call, Hold, Tally
from tests.chatapp.trees import answer
from tests.model_service import Gate, calling, error

pytestmark = pytest.mark.django_db(transaction=True)

DEAR = "prices.lab.large = { input = 1000, output = 2000 }\n"  # A call costs 2.5 cents, and has 18 tokens.


@pytest.fixture
def answered(send):
    """How many of these messages get an answer, one after another."""

    def answered(count, **fields):
        outcomes = (send(**fields) for _ in range(count))
        return sum(isinstance(opening, Opening) and answer(opening).status == "complete" for opening in outcomes)

    return answered


def all_at_once(openings):
    async def run():
        for opening in openings:
            Runner(opening)
        while live:
            await asyncio.sleep(0.005)

    asyncio.run(run())
    return [turn for turn in Turn.objects.all() if turn.message.role == "assistant"]


LIMITS = pytest.mark.parametrize("limit", ["messages = 3", "tokens = 50", "cost = 0.07"])


@LIMITS
def test_a_message_past_a_quota_is_refused_before_anything_is_stored_or_called(configure, answered, model, limit):
    configure(DEAR + f'quotas.q = {{ period = "day", {limit} }}')
    assert (answered(5), len(model.calls), Conversation.objects.count()) == (3, 3, 3)


@LIMITS
def test_parallel_messages_get_no_further_than_those_in_a_row(configure, send, model, limit):
    configure(DEAR + f'quotas.q = {{ period = "day", {limit} }}')
    for _ in range(12):
        model.will(0.05, "Slowly")
    replies = all_at_once([send() for _ in range(12)])
    assert sorted(reply.status for reply in replies) == ["complete"] * 3 + ["failed"] * 9
    assert all(
        "is used up" in reply.message.metadata["error"]["explanation"] for reply in replies if reply.status == "failed"
    )
    assert (len(model.calls), Hold.objects.count()) == (3, 0)


def test_the_refusal_says_when_the_quota_resets_in_the_persons_own_time(configure, answered, send, settings):
    settings.TIME_ZONE = "Asia/Tokyo"
    configure('quotas.q = { period = "day", messages = 1, agent = "helper", each = true }')
    answered(1)
    assert send(time_zone="Asia/Kolkata").message == (
        f"The quota of 1 message a day with Helper is used up. It resets at {timezone.localdate()} 20:30 IST."
    )


@pytest.mark.parametrize(
    ("today", "first", "reset"),
    [
        (date(2027, 1, 31), date(2027, 1, 1), date(2027, 2, 1)),
        (date(2028, 2, 1), date(2028, 2, 1), date(2028, 3, 1)),
        (date(2027, 12, 5), date(2027, 12, 1), date(2028, 1, 1)),
    ],
)
def test_a_month_is_a_calendar_month(answered, monkeypatch, today, first, reset):
    answered(1)
    monkeypatch.setattr(timezone, "localdate", lambda: today)
    for day, used in [(first, 1), (first - timedelta(1), 0)]:
        Tally.objects.update(day=day)
        standing = quotas.standing(Quota(pk=1, period="month", messages=1), 0)
        assert (standing.used.messages, standing.resets_at.date()) == (used, reset)


@pytest.mark.parametrize(
    ("covers", "counts"),
    [
        ('user = "ann"', (2, 3, 0, 3)),
        ('group = "sales"', (2, 0, 0, 3)),
        ('group = "sales", each = true', (2, 2, 0, 3)),
        ('agent = "helper"', (2, 0, 3, 0)),
        ('agent = "helper", each = true', (2, 2, 3, 2)),
        ("each = false", (2, 0, 0, 0)),
    ],
)
def test_a_quota_covers_whom_it_names(configure, answered, ann, bob, django_user_model, covers, counts):
    Group.objects.create(name="sales").user_set.add(ann, bob)
    configure(f'quotas.q = {{ period = "month", messages = 2, {covers} }}')
    outsider = django_user_model.objects.create(username="cy")
    assert (answered(3), answered(3, user=bob), answered(3, agent="plain"), answered(3, user=outsider)) == counts


@pytest.mark.parametrize(("agent", "text"), [("panel", "Hi"), ("duel", "Hi"), ("plain", "@helper @critic Hi")])
def test_a_team_takes_one_message_and_is_no_way_round_a_members_quota(configure, teams, send, model, agent, text):
    configure("""
        quotas.all = { period = "day", messages = 3 }
        quotas.critic = { period = "day", messages = 1, agent = "critic" }
    """)
    for _ in range(5):
        if isinstance(opening := send(text, agent=agent), Opening):
            answer(opening)
    models = [call.model for call in model.calls]
    assert (models.count("sharp"), models.count("large")) == (1, 1 if "@" in text else 3)


def test_a_failure_before_the_first_word_and_an_approval_take_no_message(configure, teams, send, answered, ann, model):
    configure('quotas.q = { period = "day", messages = 1 }')
    model.will(error(400, "No"))
    assert answered(1) == 0
    model.will(calling("calculator", {"expression": "1+1"}))
    reply = answer(send(agent="critic"))
    assert answer(open_run(ann, Decide(uuid4(), reply.conversation_id, reply.pk, "call_1", True))).status == "complete"
    assert (answered(1), Call.objects.filter(is_message=True).count()) == (0, 1)


def test_a_long_reply_is_cut_soon_after_it_has_used_up_a_quota(configure, send, model):
    configure('quotas.q = { period = "day", tokens = 10000 }')
    model.will(*(step for _ in range(40) for step in ("x" * 3000, 0.002)))
    reply = answer(send())
    assert (reply.status, reply.message.metadata["notices"]) == ("truncated", ["A quota ran out during this reply."])
    assert 10_000 <= Call.objects.get().output_tokens < 20_000


def test_a_long_reply_waits_for_what_others_only_hold_and_long_ones_do_not_wait_for_each_other(configure, send, model):
    def writing(thousands):
        return [step for _ in range(thousands) for step in ("x" * 3000, 0.002)]

    configure('quotas.q = { period = "day", tokens = 15000 }')
    for steps in [(0.3, *writing(6)), (0.8, "Short"), (0.8, "Short"), (0.8, "Short")]:
        model.will(*steps)
    assert {reply.status for reply in all_at_once([send() for _ in range(4)])} == {"complete"}
    Turn.objects.update(status="stopped")
    for _ in range(3):
        model.will(0.3, *writing(30))
    assert [reply.status for reply in all_at_once([send() for _ in range(3)])].count("truncated") == 3


def test_a_long_tool_call_is_counted_and_cut_as_text_is(configure, send, model):
    configure('quotas.q = { period = "day", tokens = 100 }')
    more = {"tool_calls": [{"index": 0, "function": {"arguments": "x" * 3000}}]}
    model.will(calling("write", '{"text": "'), *(step for _ in range(30) for step in (more, 0.005)), Gate())
    assert (answer(send()).status, 4096 < Call.objects.get().output_tokens < 20_000) == ("truncated", True)


def test_what_a_dead_process_held_is_free_once_its_lease_is_over(configure, answered):
    configure('quotas.q = { period = "day", messages = 1 }')
    held = {"call": uuid4(), "run": uuid4(), "user_id": 0, "is_message": True, "tokens": 0, "cost": 0}
    Hold.objects.create(quota_id=Quota.objects.get().pk, **held)
    assert answered(1) == 0
    Hold.objects.update(expires_at=timezone.now())
    assert answered(1) == 1


def test_people_see_their_own_usage_and_quotas(configure, answered, client, ann, bob):
    configure(
        DEAR
        + """
        quotas.mine = { period = "day", messages = 7, user = "ann" }
        quotas.his = { period = "day", messages = 88, user = "bob" }
        quotas.closed = { period = "day", messages = 99, agent = "private" }
    """
    )
    answered(2), answered(1, user=bob)
    client.force_login(ann)
    page = client.get("/settings/usage/").text
    assert all(text in page for text in ("7 messages a day", "2 used", "<td>36</td><td>$0.0500</td>"))
    assert not any(text in page for text in ("88 messages", "99 messages"))


def test_saving_a_quota_of_cost_names_the_models_that_it_cannot_count(configure, admin_client):
    configure(DEAR)
    form = {"slug": "budget", "period": "day", "cost": "1"}
    said = admin_client.post("/admin/catalog/quota/add/", form, follow=True).text
    assert "does not hold for them: small (lab)." in said
