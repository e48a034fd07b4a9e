import json
from uuid import uuid4

import pytest
from django.contrib.auth.models import Group
from django.core.management import CommandError, call_command

from chatapp.accounts.models import ApiKey
from chatapp.audit.models import Event
from chatapp.catalog.models import Backend, Quota
from chatapp.runs.opening import open_run
from chatapp.runs.protocol import Decide
from tests.chatapp.trees import answer
from tests.model_service import calling
from tests.site import CATALOG, PASSWORD


def trail():
    """What has been recorded since the last time."""
    events = [
        (e.actor, e.action, e.subject, {key: tuple(values) for key, *values in e.changes})
        for e in Event.objects.order_by("pk")
    ]
    Event.objects.all().delete()
    return events


def test_a_file_leaves_what_it_changed_and_nothing_else(db, tmp_path):
    def apply(toml):
        (file := tmp_path / "a.toml").write_text(toml)
        call_command("apply", file)
        return trail()

    first = apply(toml := CATALOG.format(url="http://127.0.0.1:1/v1"))
    assert [event[2] for event in first[:3]] == ["groups.insiders", "backends.lab", "agents.helper"]
    assert apply(toml) == []
    changed = apply(toml.replace("lab-secret", "new-secret").replace("0.01", "0.02").replace("vision = true", ""))
    assert changed == [
        ("(command line)", "changed", "backends.lab", {"api_key": ("(secret)", "(new secret)")}),
        (
            "(command line)",
            "changed",
            "agents.helper",
            {"vision": ("true", None), "middleware[0].first_wait": ("0.01", "0.02")},
        ),
    ]
    assert "secret-key" not in json.dumps([first, changed])
    with pytest.raises(CommandError):
        apply(toml + "[agents.broken]")
    assert trail() == []


def test_admin_leaves_old_and_new_values_and_a_refused_form_nothing(catalog, admin_client, model):
    url = f"/admin/catalog/backend/{Backend.objects.get().pk}/change/"
    form = {"slug": "lab", "use": "openai-chat", "openai-chat-base_url": model.url, "concurrency": 2}
    admin_client.post(url, {**form, "concurrency": 0})
    admin_client.post(url, form)
    assert trail() == [("admin", "changed", "backends.lab", {"concurrency": (None, "2")})]
    admin_client.post(
        "/admin/catalog/agent/",
        {
            "action": "delete_selected",
            "post": "yes",
            "_selected_action": Backend.objects.get().agents.get(slug="plain").pk,
        },
    )
    page = admin_client.get("/admin/audit/event/").text
    ((_actor, action, subject, changes),) = trail()
    assert (action, subject, changes["model"], "<del" in page) == ("removed", "agents.plain", ("small", None), True)


def test_changes_to_people_are_recorded_without_their_passwords(admin_client, ann):
    editors = Group.objects.get(name="agent editor")
    admin_client.post(
        f"/admin/auth/user/{ann.pk}/change/",
        {"username": "ann", "email": ann.email, "is_active": "on", "groups": editors.pk},
    )
    admin_client.post(
        f"/admin/auth/user/{ann.pk}/password/", dict.fromkeys(["password1", "password2"], "another long one")
    )
    assert trail() == [
        ("admin", "changed", "users.ann", {"is_staff": ("false", "true"), "groups": (None, '["agent editor"]')}),
        ("admin", "changed", "users.ann", {"password": ("(secret)", "(new secret)")}),
    ]


def test_closing_an_account_records_what_goes_with_it(client, ann, bob):
    for user in (ann, bob):
        ApiKey.objects.issue(user, "Laptop", by=user.username)
        Quota.objects.create(slug=user.username, user=user, messages=5)
    trail()
    key = ann.api_keys.get()
    client.force_login(ann)
    client.post("/settings/account/", {"password": PASSWORD})
    assert [event[:3] for event in trail()] == [
        ("ann", "removed", subject) for subject in ("users.ann", key.subject, "quotas.ann")
    ]


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("allow", "action"), [(True, "allowed"), (False, "denied")])
def test_a_decision_is_recorded_once_and_without_its_arguments(teams, send, ann, model, allow, action):
    model.will(calling("calculator", {"expression": "1234"}))
    reply = answer(send(agent="critic"))
    decision = Decide(uuid4(), reply.conversation_id, reply.pk, "call_1", allow)
    answer(open_run(ann, decision))
    open_run(ann, decision)
    assert trail() == [("ann", action, "agents.critic", {"tool": (None, "calculator")})]
