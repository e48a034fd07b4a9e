import csv
import io
import random
from collections import Counter
from datetime import timedelta

import pytest
from django.contrib.auth.models import Permission
from django.utils import timezone

from agents import Usage
from chatapp.conversations.models import Feedback
from chatapp.usage import ledger, sheet
from chatapp.usage.models import Call
from chatapp.usage.prices import Prices
from chatapp.usage.report import Report
from tests.chatapp.trees import talk


@pytest.fixture
def history(configure, ann, bob, settings):
    """Seeded calls over 60 days, in a zone whose days are not UTC's."""
    settings.TIME_ZONE = "Pacific/Auckland"
    configure("prices.lab.large = { input = 3, output = 15 }")
    ann.groups.create(name="sales")
    pick, prices, postings = random.Random(7), Prices(), []
    for _ in range(400):
        call = Call(at=timezone.now() - timedelta(pick.uniform(0, 60)), user=pick.choice([ann, bob]), purpose="reply")
        call.agent, call.backend, call.model = pick.choice(["helper", "plain"]), pick.choice(["lab", "old"]), "large"
        call.outcome, call.first_token_ms = pick.choice([("complete", 200), ("stopped", 900), ("auth", None)])
        call.is_message = call.is_turn = pick.random() < 0.7
        postings.append(ledger.Posting(call, Usage(pick.randrange(9000), pick.randrange(900)), prices))
    ledger.post(postings)


def exported(report):
    return list(csv.DictReader(io.StringIO(b"".join(sheet.pieces(report.calls())).decode("utf-8-sig"))))


def test_every_figure_agrees_with_the_exported_calls(history, ann, monkeypatch):
    monkeypatch.setattr(sheet, "SLICE", 50)
    for report in [
        Report(),
        Report(7, agent="plain"),
        Report(90, user=ann, backend="lab"),
        Report(group=ann.groups.get()),
    ]:
        rows, total = exported(report), report.total
        assert 0 < total.calls == len(rows)
        assert total.messages == sum(int(row["messages"]) for row in rows)
        assert total.errors == sum(row["outcome"] == "auth" for row in rows)
        assert total.cost == sum(int(row["cost_usd"].replace(".", "") or 0) for row in rows)
        waits = [int(row["first_token_ms"]) for row in rows if row["first_token_ms"]]
        assert total.first_token == pytest.approx(sum(waits) / len(waits) / 1000)
        assert {str(day.key): day.calls for day in report.daily if day.calls} == Counter(
            row["time"][:10] for row in rows
        )
        tables = {"agent": report.by_agent(), "backend": report.by_backend()} | (
            {} if report.user else {"user": report.by_user()}
        )
        for key, table in tables.items():
            assert {row.label: row.calls for row in table} == Counter(row[key] for row in rows)


def test_the_front_page_has_thumbs_and_no_text_and_never_reads_the_ledger(
    history, admin_client, client, ann, django_assert_max_num_queries
):
    reply = talk(ann, "A private question", "A private answer", title="A private title").leaf
    client.force_login(ann)
    client.post(f"/turns/{reply.pk}/feedback/", {"rating": "down", "comment": "Too long"})
    with django_assert_max_num_queries(16) as queries:
        page = admin_client.get("/admin/")
    assert not any("usage_call" in query["sql"] for query in queries)
    thumbs = {key: [row.label for row, _link in rows if row.down] for key, _title, rows in page.context["tables"]}
    assert thumbs == {"agent": ["helper"], "backend": ["lab"], "user": ["ann"], "group": ["sales"]}
    comments = admin_client.get("/admin/conversations/feedback/").text
    assert ("0 up, 1 down" in page.text, "Too long" in comments, "A private" in page.text + comments) == (
        True,
        True,
        False,
    )
    assert Feedback.objects.get().backend == "lab"


@pytest.mark.parametrize(
    "query", ["days=0", "user=999999999999999999999", "agent=%00", "group=x&days=365", "agent=gone"]
)
def test_an_odd_link_still_gives_the_page(history, admin_client, query):
    assert admin_client.get(f"/admin/?{query}").status_code == 200


def test_the_figures_take_a_permission(history, client, bob):
    bob.groups.create(name="finance").permissions.add(Permission.objects.get(codename="view_call"))
    bob.is_staff = True
    bob.save()
    client.force_login(bob)
    assert "Export calls as CSV" in client.get("/admin/").text
    bob.groups.get().permissions.clear()
    assert "Export calls as CSV" not in client.get("/admin/").text


def test_a_name_stays_text_in_a_spreadsheet(db, django_user_model):
    Call.objects.create(user=django_user_model.objects.create(username="@SUM"), model='=HYPERLINK("x","é,\n")')
    (row,) = exported(Report())
    assert (row["user"], row["model"]) == ("'@SUM", """'=HYPERLINK("x","é,\n")""")
