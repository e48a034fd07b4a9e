"""No file stays in storage unless a row names it."""

import errno
from uuid import uuid4

import pytest
from django.core.files.base import ContentFile
from django.db import IntegrityError
from django.utils import timezone

from agents import File
from chatapp.catalog.models import Collection
from chatapp.conversations.models import Attachment, DiscardedFile, remove_discarded
from chatapp.documents import Reading

pytestmark = pytest.mark.django_db(transaction=True)

NOTES = File("notes.txt", data=b"Words")


@pytest.fixture
def left(settings, tmp_path):
    """What is in storage once the server has tidied up."""
    settings.MEDIA_ROOT = tmp_path

    def left():
        remove_discarded()
        return [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]

    return left


def test_a_file_outlasts_the_time_to_store_it_once_its_row_is_saved(ann, left):
    Attachment(owner=ann).keep("notes.txt", NOTES)
    DiscardedFile.objects.update(due_at=timezone.now())
    assert left() == [b"Words"]


def test_a_crash_before_the_row_is_saved_leaves_the_file_only_for_a_while(ann, left):
    with pytest.raises(SystemExit), Attachment(owner=ann).storing(file=b"Words"):
        raise SystemExit
    assert left() == [b"Words"]  # Nothing tells it from a file that another node is still storing.
    DiscardedFile.objects.update(due_at=timezone.now())
    assert left() == []


def test_no_file_is_kept_for_a_conversation_that_has_just_been_deleted(ann, left):
    with pytest.raises(IntegrityError):
        Attachment(owner=ann, conversation_id=uuid4()).keep("notes.txt", NOTES, Reading("Words", [], []))
    assert left() == []


def test_of_two_runs_that_read_a_file_the_second_takes_the_reading_of_the_first(ann, left):
    Attachment(owner=ann).keep("notes.txt", NOTES)
    first, second = Attachment.objects.get(), Attachment.objects.get()
    first.keep_reading(reading := Reading("Words", [], []))
    second.keep_reading(Reading("Other words altogether", [], []))
    assert (second.reading, second.tokens) == (first.reading, first.tokens)
    assert set(left()) == {b"Words", reading.to_bytes()}


@pytest.mark.parametrize("to", ["chat", "collection"])
def test_a_disk_that_fills_up_in_mid_upload_is_told_and_keeps_no_half(admin_client, left, monkeypatch, to):
    def half(file):
        yield b"Wor"
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(ContentFile, "chunks", half)
    collection = Collection.objects.create(slug="handbook")
    url = "/attachments/" if to == "chat" else f"/admin/catalog/collection/{collection.pk}/upload/"
    answer = admin_client.post(url, b"Words", "application/octet-stream", query_params={"name": "notes.txt"})
    assert (answer.status_code, left()) == (503, [])
