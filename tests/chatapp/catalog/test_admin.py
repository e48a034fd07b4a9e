import re
from typing import Literal

import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Group, Permission
from msgspec import defstruct

from agents.components import Component
from chatapp.catalog.fields import field_for
from chatapp.catalog.forms import MiddlewareForm
from chatapp.catalog.models import Agent, Backend, McpServer, Middleware, Provider, Tool
from tests.model_service import Raw, error


@pytest.fixture
def lab(catalog):
    return Backend.objects.get()


def backend_form(url, **fields):
    settings = {f"openai-chat-{name}": value for name, value in {"base_url": url, **fields}.items()}
    return {"slug": "lab", "use": "openai-chat", **settings}


def change(lab):
    return f"/admin/catalog/backend/{lab.pk}/change/"


def stored_key():
    return Backend.objects.get().build().api_key


def test_every_setting_of_every_component_has_a_field_with_help():
    for model in (Backend, McpServer, Middleware, Provider, Tool):
        settings = [setting for component in model.registry.values() for setting in component.settings()]
        assert all(field_for(setting, model).help_text for setting in settings)


def test_a_key_is_write_only_and_a_blank_field_keeps_it(admin_client, lab, model):
    page = admin_client.get(change(lab)).text
    assert "lab-secret-key" not in page
    assert "Leave blank to keep it" in page
    assert admin_client.post(change(lab), backend_form(f"{model.url}/ ", timeout=30)).status_code == 302
    assert stored_key() == "lab-secret-key"


def test_a_key_is_replaced_or_removed_and_never_logged(admin_client, lab, model):
    admin_client.post(change(lab), backend_form(model.url, api_key="sk-new"))
    assert stored_key() == "sk-new"
    admin_client.post(change(lab), backend_form(model.url, **{"api_key-remove": "on"}))
    assert stored_key() == ""
    assert "sk-new" not in str(list(LogEntry.objects.values()))


@pytest.mark.parametrize("setting", ["base_url", "proxy"])
def test_a_stored_key_cannot_be_sent_to_a_new_address(admin_client, lab, model, setting):
    form = backend_form(model.url) | {f"openai-chat-{setting}": f"{model.origin}/elsewhere"}
    assert "must be given again" in admin_client.post(change(lab), form).text
    assert "must be given again" in admin_client.post(f"/admin/catalog/backend/test/?id={lab.pk}", form).json()["error"]
    assert model.calls == []
    assert Backend.objects.get().settings == {"base_url": model.url}


def test_a_text_setting_that_is_emptied_stays_empty_and_does_not_return_to_its_default(admin_client):
    admin_client.post("/admin/catalog/backend/add/", {"slug": "tiny", "use": "local", "local-vision_model": ""})
    assert Backend.objects.get().build().vision_model == ""


def test_the_web_cannot_name_an_environment_variable(admin_client, lab, model):
    admin_client.post(change(lab), backend_form(model.url, api_key='{"env": "HOME"}'))
    assert stored_key() == '{"env": "HOME"}'


def test_test_lists_the_models_with_the_stored_key_and_saves_nothing(admin_client, lab, model):
    answer = admin_client.post(f"/admin/catalog/backend/test/?id={lab.pk}", backend_form(model.url, timeout=9))
    assert answer.json() == {"models": ["large", "small"]}
    assert model.calls[0].headers["Authorization"] == "Bearer lab-secret-key"
    assert "timeout" not in Backend.objects.get().settings


@pytest.mark.parametrize(
    ("path", "listing", "explanation"),
    [
        ("/v1", error(401, "Wrong key"), "refused the API key. HTTP 401: Wrong key"),
        ("/v1", Raw(200, ["<html>Welcome</html>"], "text/html"), "A web page: Welcome"),
        ("", None, "may lack /v1"),
        ("/v1?x", None, "Base URL: This must look like"),
    ],
)
def test_test_explains_a_failure(admin_client, model, path, listing, explanation):
    model.listing = listing
    answer = admin_client.post("/admin/catalog/backend/test/", backend_form(model.origin + path))
    assert explanation in answer.json()["error"]


def test_staff_who_may_only_look_can_neither_test_nor_break_the_pages(client, ann, lab, model):
    ann.is_staff = True
    ann.save()
    ann.user_permissions.set(Permission.objects.filter(codename__in=["view_backend", "view_agent"]))
    client.force_login(ann)
    assert client.post("/admin/catalog/backend/test/", backend_form(model.url)).status_code == 403
    assert client.post("/admin/catalog/agent/offers/", {"backend": lab.pk}).status_code == 403
    assert model.url in client.get(change(lab)).text
    assert "first_wait: 0.01" in client.get(f"/admin/catalog/agent/{Agent.objects.get(slug='helper').pk}/change/").text


def test_an_agent_with_groups_is_for_their_members_and_superusers(catalog, ann, bob, admin_user):
    ann.groups.add(Group.objects.get(name="insiders"), Group.objects.create(name="others"))

    def usable(user):
        return [agent.slug for agent in Agent.objects.usable_by(user)]

    assert usable(ann) == usable(admin_user) == ["helper", "plain", "private"]
    assert usable(bob) == ["helper", "plain"]


def test_deleting_a_group_cannot_open_its_agent_to_everyone(admin_client, catalog):
    page = admin_client.post(f"/admin/auth/group/{Group.objects.get(name='insiders').pk}/delete/", {"post": "yes"})
    assert "Private is limited to insiders" in page.text
    assert Group.objects.exists()


def test_admins_see_nothing_of_other_peoples_conversations(admin_client, send, ann):
    opening = send("A private matter")
    conversation = opening.conversation
    assert re.findall(r"/admin/conversations/(\w+)/", admin_client.get("/admin/").text) == ["feedback"] * 2
    assert "private matter" not in admin_client.get(f"/admin/auth/user/{ann.pk}/delete/").text
    own, turn = conversation.get_absolute_url(), f"/turns/{opening.replies[0].pk}/"
    for path in (own, f"{own}share/", f"{own}markdown/", f"{turn}earlier/", f"{turn}later/", f"{turn}text/"):
        assert admin_client.get(path).status_code == 404
    for path in (f"{own}delete/", f"{own}restore/", f"{own}change/", f"{own}share/", f"{turn}feedback/"):
        assert admin_client.post(path).status_code == 404


def test_a_key_that_was_typed_survives_a_failed_save(admin_client, model):
    form = backend_form(model.url, api_key="sk-typed") | {"slug": "two words"}
    assert 'value="sk-typed"' in admin_client.post("/admin/catalog/backend/add/", form).text


def row_form(row, **changes):
    """The form as a browser would post it."""
    shown = {field.name: field.value() for field in MiddlewareForm(instance=row)}
    return MiddlewareForm({name: value for name, value in (shown | changes).items() if value is not None}, instance=row)


def test_a_wrong_value_for_a_component_that_is_no_longer_chosen_is_ignored(catalog):
    assert row_form(Middleware.objects.get(), **{"retry-attempts": "0", "use": "log"}).is_valid()


def test_a_setting_that_is_not_edited_keeps_its_spaces(catalog):
    (row := Middleware.objects.get()).configure("redact", {"patterns": ["No. \\d+ "]})
    assert row_form(row, use="redact", **{"redact-emails": False}).save().settings == {
        "patterns": ["No. \\d+ "],
        "emails": False,
    }


@pytest.mark.parametrize(
    ("kind", "default", "posted"),
    [(Literal[1, 2], 2, "2"), (Literal["a"] | None, None, ""), (bool | None, None, "unknown"), (int | None, None, "")],
)
def test_any_kind_of_setting_that_is_left_alone_keeps_its_default(kind, default, posted):
    (setting,) = defstruct("Plugin", [("value", kind, default)], bases=(Component,), frozen=True).settings()
    field = field_for(setting, Middleware)
    assert not field.has_changed(default, posted)
    assert (field.clean(posted) or None) == default
    assert posted in dict(getattr(field.widget, "choices", [("", "")]))
