import re
from html import unescape

import pytest
from django.utils import timezone

from chatapp.conversations import listing
from chatapp.conversations.models import Conversation, Folder
from tests.chatapp.trees import erase_deleted, talk

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _signed_in(client, ann):
    client.force_login(ann)


def test_paging_misses_nothing_when_times_are_equal_and_rows_go_meanwhile(client, ann):
    now, seen, url = timezone.now(), [], "/lists/recent/"
    made = [ann.conversations.create(title="T", active_at=now) for _ in range(100)]
    while url:
        html = client.get(url).text
        seen += (ids := re.findall('id="item-(.*?)"', html))
        Conversation.objects.filter(pk=ids[0]).delete()
        url = (more := re.search('data-more="(.*?)"', html)) and unescape(more[1])
    assert sorted(seen) == sorted(str(conversation.pk) for conversation in made)


def test_a_title_stays_text_and_a_row_links_to_its_conversation(client, ann):
    conversation = talk(ann, "Hi")
    row = client.post(f"/c/{conversation.pk}/change/", {"title": ' <img src="x">\n& '}).text
    assert "&lt;img src=&quot;x&quot;&gt; &amp;<" in row
    assert f'href="{conversation.get_absolute_url()}"' in row


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"title": "  "}, "cannot be empty"),
        ({"title": "x" * 201}, "at most 200"),
        ({"title": "a\0"}, "Null"),
        ({"place": "temporary"}, "valid choice"),
        ({"place": "pinned"}, "Up to 0"),
        ({"folder": "New"}, "up to 0"),
    ],
)
def test_a_change_that_cannot_be_made_says_why(client, ann, monkeypatch, values, cause):
    monkeypatch.setattr(listing, "MAX_PINNED", 0)
    monkeypatch.setattr(listing, "MAX_FOLDERS", 0)
    assert cause in client.post(f"/c/{talk(ann, 'Hi').pk}/change/", values).json()["error"]


def test_anothers_folder_cannot_be_listed_or_changed(client, bob):
    folder = Folder.objects.create(owner=bob, name="Bob's")
    talk(bob, "Hi", title="Private", folder=folder)
    assert "Private" not in client.get(f"/lists/{folder.pk}/").text
    assert [client.post(f"/folders/{folder.pk}/{verb}/").status_code for verb in ("rename", "delete")] == [404, 404]


def test_a_deletion_cannot_be_undone_once_erasing_has_begun(client, ann):
    (conversation := talk(ann, "Hi")).discard()
    assert client.get(conversation.get_absolute_url()).status_code == 404
    erase_deleted()
    assert "too late" in client.post(f"/c/{conversation.pk}/restore/").json()["error"]


def test_the_page_takes_as_many_queries_for_a_large_account_as_for_a_small_one(
    catalog, client, ann, django_assert_num_queries
):
    small = talk(ann, "Q", "A")
    with django_assert_num_queries(12, exact=False) as few:
        client.get(small.get_absolute_url())
    count = len(few)
    for number in range(60):
        large = talk(ann, *["Words"] * 40, folder=None if number % 2 else ann.folders.create(name=number))
    with django_assert_num_queries(count):
        client.get(large.get_absolute_url())


@pytest.mark.parametrize("at", ["0001-01-01T00:00+14:00", "9999-12-31T23:59-14:00", "soon"])
def test_a_cursor_that_is_no_time_begins_the_list_again(client, ann, at):
    conversation = talk(ann, "Hi")
    assert "Talk" in client.get("/lists/recent/", {"at": at, "id": conversation.pk}).text
