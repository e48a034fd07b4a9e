import asyncio
import logging

import pytest
from django.db import OperationalError
from django.db.models import Sum

from agents import Text
from chatapp import database
from chatapp.catalog.models import Collection
from chatapp.knowledge import indexing
from chatapp.knowledge.models import Document
from chatapp.runs.runner import Runner, live
from chatapp.usage import ledger
from chatapp.usage.models import Call, Tally
from tests.chatapp.trees import answer, entry
from tests.model_service import DROP, Gate, Raw, calling, error

pytestmark = pytest.mark.django_db(transaction=True)


def calls(*fields):
    return list(Call.objects.order_by("pk").values_list(*fields, flat=len(fields) == 1))


def test_a_call_is_recorded_with_its_tokens_and_cost_for_its_user_and_groups(configure, send, ann):
    configure("prices.lab.large = { input = 1000, output = 2000 }")
    group = ann.groups.create(name="sales")
    answer(send())
    answer(send())
    recorded = calls("user", "source", "agent", "backend", "model", "purpose", "outcome", "is_estimate")
    assert recorded == [(ann.pk, "chat", "helper", "lab", "large", "reply", "complete", False)] * 2
    assert set(calls("input_tokens", "output_tokens", "cost")) == {(11, 7, 25_000_000)}
    tallies = set(Tally.objects.values_list("scope", "holder", "messages", "input_tokens", "cost", "timed"))
    assert tallies == {
        (*holder, 2, 22, 50_000_000, 2) for holder in [("site", 0), ("user", ann.pk), ("group", group.pk)]
    }


def test_every_kind_of_call_is_recorded_and_its_message_counts_once(configure, teams, send, model):
    configure("""
        [agents.all]
        backend = "lab"
        model = "large"
        tools = [{ use = "agent", agent = "debate" }]
        middleware = [{ use = "guard", backend = "lab", check = "input" }]
        providers = ["title", { use = "knowledge", collection = "handbook" }]
    """)
    Document.objects.put(Collection.objects.get(), "a.txt", b"Cats")
    asyncio.run(indexing.index_next(Document.objects.all()))
    model.will(calling("ask_debate", {"task": "Think"}), model="large")
    model.will("critic", model="small")
    model.will("nobody", model="small")
    answer(send(agent="all"))
    assert calls("source", "agent", "purpose", "is_message", "is_turn") == [
        ("indexing", "", "embedding", False, False),
        ("chat", "all", "moderation", False, False),
        ("chat", "all", "embedding", False, False),
        ("chat", "all", "reply", True, True),
        ("chat", "plain", "speaker", False, False),
        ("chat", "critic", "reply", False, True),
        ("chat", "plain", "speaker", False, False),
        ("chat", "all", "reply", False, False),
        ("chat", "all", "title", False, False),
    ]
    assert Call.objects.count() == len(model.calls) + len(model.moderations) + len(model.embedded)


def test_a_summary_is_recorded(configure, send):
    configure('agents.brief = { backend = "lab", model = "large", context_tokens = 1200, providers = ["summary"] }')
    first = answer(send("word " * 400, agent="brief"))
    answer(send("word " * 100, agent="brief", conversation=first.conversation_id))
    assert "summary" in calls("purpose")


def test_each_try_is_recorded_and_one_that_said_nothing_costs_nothing(send, model):
    model.will(error(503, "Busy"))
    model.will("Some words", DROP)
    answer(send())
    recorded = calls("outcome", "is_message", "is_estimate", "output_tokens")
    assert recorded == [("unavailable", False, False, 0), ("dropped", True, True, 4)]
    assert Tally.objects.filter(scope="site").values_list("calls", "errors", "estimates").get() == (2, 2, 1)


def test_a_backend_that_gives_no_count_is_estimated(send, model):
    chunk = 'data: {"choices": [{"delta": {"content": "%s"}, "finish_reason": "stop"}]}\n\n' % ("x" * 300)
    model.will(Raw(200, [chunk], "text/event-stream"))
    answer(send("y" * 3000))
    ((is_estimate, read, written),) = calls("is_estimate", "input_tokens", "output_tokens")
    assert (is_estimate, read // 100, written) == (True, 10, 100)


def test_a_stopped_reply_is_estimated(send, model):
    model.will("x" * 30, Gate())
    opening = send()

    async def stop_it():
        runner = Runner(opening)
        while not opening.replies[0].message.text:
            await asyncio.sleep(0.005)
        runner.stop()
        while live:
            await asyncio.sleep(0.005)

    asyncio.run(stop_it())
    assert calls("outcome", "is_estimate", "is_message", "output_tokens") == [("stopped", True, True, 10)]


def test_a_call_that_a_timeout_ends_is_a_failure(configure, send, model):
    configure('agents.hasty = { backend = "lab", model = "large", middleware = [{ use = "timeout", silence = 0.1 }] }')
    model.will(Gate())
    answer(send(agent="hasty"))
    assert calls("outcome") == ["timeout"]


def test_a_call_whose_process_was_killed_is_estimated_from_its_journal(send):
    entry(opening := send("y" * 60), 2, Text("x" * 30)).save()
    opening.run.interrupt()
    recorded = calls("outcome", "is_estimate", "is_message", "backend", "input_tokens", "output_tokens")
    assert recorded == [("interrupted", True, True, "lab", 20, 10)]


def test_a_call_that_the_database_refuses_is_recorded_later(send, monkeypatch, caplog):
    def refuse(*args):
        raise OperationalError("database is locked")

    with monkeypatch.context() as broken, caplog.at_level(logging.CRITICAL):
        broken.setattr(ledger, "_sums", refuse)
        assert (answer(send()).status, calls("outcome")) == ("complete", [])
    asyncio.run(database.write(ledger.catch_up))
    assert calls("outcome") == ["complete"]


def test_what_a_deleted_user_used_stays_in_the_totals_without_their_name(send, ann):
    answer(send())
    ann.delete()
    assert calls("user") == [None]
    assert list(Tally.objects.values_list("scope").annotate(Sum("calls"))) == [("site", 1)]
