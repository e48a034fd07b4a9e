import pytest
from django.apps import apps
from django.contrib.auth.models import User

from chatapp.personal import closing
from chatapp.personal.models import Profile
from tests.chatapp.trees import erase_deleted, talk
from tests.site import PASSWORD

pytestmark = pytest.mark.django_db

OWN_APPS = ["conversations", "personal", "sharing", "transfer"]


@pytest.mark.parametrize("at_once", [1000, 1], ids=["small", "large"])
def test_closing_an_account_shuts_it_at_once_and_leaves_no_row(client, ann, monkeypatch, at_once):
    monkeypatch.setattr(closing, "AT_ONCE", at_once)
    client.force_login(ann)
    conversation = talk(ann, "Q", "A", folder=ann.folders.create(name="F"))
    client.post(f"/c/{conversation.pk}/share/", {"do": "snapshot"})
    client.post(f"/turns/{conversation.leaf_id}/feedback/", {"rating": "up"})
    client.post("/settings/", {"instructions": "Be kind."})
    client.post("/settings/prompts/", {"name": "p", "text": "Prompt"})
    ann.imports.create(name="export.zip").notes.create(text="Note")
    assert "Incorrect password" in client.post("/settings/account/", {"password": "wrong"}).text
    assert "is deleted" in client.post("/settings/account/", {"password": PASSWORD}).text
    assert not client.login(username="ann", password=PASSWORD)
    assert not closing.emptied().exists()
    erase_deleted()
    closing.emptied().delete()
    tables = [User, *(table for app in OWN_APPS for table in apps.get_app_config(app).get_models())]
    assert [table for table in tables if table._base_manager.exists()] == []


def test_the_only_admin_cannot_leave(admin_client, admin_user):
    assert "last superuser" in admin_client.post(f"/admin/auth/user/{admin_user.pk}/delete/", {"post": "yes"}).text
    assert "only admin" in admin_client.post("/settings/account/", {"password": "password"}).text


def test_instructions_are_stored_as_typed(client, ann):
    client.force_login(ann)
    client.post("/settings/", {"instructions": "  One\r\n\tTwo "})
    assert Profile.instructions_of(ann) == "  One\n\tTwo "


@pytest.mark.parametrize(
    ("name", "cause"), [("two words", "no spaces"), ("/taken", "already have"), ("/", "needs a name")]
)
def test_a_prompt_that_cannot_be_saved_says_why_and_keeps_its_text(client, ann, name, cause):
    client.force_login(ann)
    ann.prompts.create(name="taken", text="x")
    page = client.post("/settings/prompts/", {"name": name, "text": "My words"}).text
    assert (cause in page, "My words" in page) == (True, True)


def test_prompts_are_each_persons_own(client, ann, bob):
    client.force_login(ann)
    prompt = bob.prompts.create(name="p", text="Private")
    client.post(f"/settings/prompts/{prompt.pk}/delete/")
    assert (client.get("/prompts/").json(), client.get(f"/settings/prompts/{prompt.pk}/").status_code) == (
        {"prompts": []},
        404,
    )
    assert bob.prompts.exists()
