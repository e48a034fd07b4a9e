from datetime import timedelta
from pathlib import Path
from uuid import UUID

import pytest
from django.apps import apps
from django.utils import timezone

from agents import Text
from chatapp.conversations.models import Attachment, remove_discarded
from chatapp.conversations.views import attachments
from tests.chatapp.pictures.card import assert_is_the_card, card, saved
from tests.chatapp.trees import entry, erase_deleted

pytestmark = pytest.mark.django_db(transaction=True)  # Files go once the deletion is committed.


@pytest.fixture
def upload(client, ann):
    client.force_login(ann)

    def upload(name="card.png", data=None):
        data = saved(card(), "PNG") if data is None else data
        return client.post("/attachments/", data, "application/octet-stream", query_params={"name": name})

    return upload


def test_only_the_owner_can_fetch_an_image(upload, client, bob, admin_client):
    url = upload().json()["url"]
    answer = client.get(url)
    assert_is_the_card(answer.content)
    assert (answer["Content-Type"], answer["X-Content-Type-Options"]) == ("image/png", "nosniff")
    cached = {"If-None-Match": answer["ETag"]}
    assert client.get(url, headers=cached).status_code == 304
    assert admin_client.get(url, headers=cached).status_code == 404
    client.force_login(bob)
    assert client.get(url).status_code == 404
    client.delete(url)
    client.logout()
    assert client.get(url).status_code == 302
    assert Attachment.objects.exists()


def test_nobody_can_send_someone_elses_image(upload, send, bob):
    assert "no longer on the server" in send(user=bob, files=[UUID(upload().json()["id"])]).message


def test_a_refusal_names_the_file_and_stores_nothing(upload):
    answer = upload("notes\0\n.png", b"Just text")
    assert answer.status_code == 400
    assert answer.json()["error"].startswith("notes.png is not an image")
    assert not Attachment.objects.exists()


def test_unsent_images_are_limited_and_expire(upload, send, monkeypatch):
    send(files=[UUID(upload().json()["id"])])
    monkeypatch.setattr(attachments, "MAX_UNSENT", 1)
    unsent = upload().json()["id"]
    assert "unsent" in upload().json()["error"]
    assert not Attachment.objects.abandoned().exists()
    Attachment.objects.update(created_at=timezone.now() - timedelta(days=8))
    assert str(Attachment.objects.abandoned().get().pk) == unsent


def test_removing_a_preview_deletes_its_file_but_a_sent_image_stays(upload, send, client):
    sent, unsent = upload().json(), upload().json()
    send(files=[UUID(sent["id"])])
    file = Path(Attachment.objects.get(pk=unsent["id"]).file.path)
    client.delete(sent["url"])
    client.delete(unsent["url"])
    assert str(Attachment.objects.get().pk) == sent["id"]
    remove_discarded()
    assert not file.exists()


@pytest.mark.parametrize("what", ["conversation", "user"])
def test_deleting_leaves_no_row_and_no_file(upload, send, client, admin_client, ann, what):
    opening = send(files=[UUID(upload().json()["id"])])
    entry(opening, 2, Text("Live words")).save()
    file = Path(Attachment.objects.get().file.path)
    assert file.exists()
    if what == "user":
        admin_client.post(f"/admin/auth/user/{ann.pk}/delete/", {"post": "yes"})
    else:
        client.post(f"/c/{opening.conversation.pk}/delete/")
        erase_deleted()
    remove_discarded()
    tables = [*apps.get_app_config("conversations").get_models(), *apps.get_app_config("runs").get_models()]
    assert [table for table in tables if table.objects.exists()] == []
    assert not file.exists()
