from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.utils import timezone

from agents import Message
from chatapp import statements
from chatapp.conversations.models import Conversation, Folder, Status, Turn


def said(owner_id, since, title):
    turns = Turn.objects.filter(conversation__owner=owner_id, conversation__active_at__gt=since, status=Status.COMPLETE)
    return turns.exclude(conversation__title=title).select_related("conversation").order_by("conversation__title")


@pytest.fixture
def people(transactional_db):
    users = [User.objects.create(username=name) for name in ("ann", "bob")]
    for user in users:
        for days, title in enumerate(["a", "b", "100%s ' --"]):
            talk = user.conversations.create(title=title, active_at=timezone.now() - timedelta(days=days))
            Turn.after(None, talk, Message.user(f"{user} {title}"), Status.COMPLETE).save()
    return users


def test_a_prepared_query_gives_what_the_orm_does_for_any_arguments_on_any_thread(people):
    prepared, now = statements.prepared(said), timezone.now()
    cases = [
        (user.pk, now - timedelta(hours=hours), title)
        for user in people
        for hours in (-1, 12, 99)
        for title in ("", "a", "100%s ' --")
    ]

    def rows(query, case):
        try:
            return [(turn.pk, turn.message, turn.conversation.active_at) for turn in query(*case)]
        finally:
            connection.close()

    expected = [rows(said, case) for case in cases]
    assert {len(found) for found in expected} == {0, 1, 2, 3}
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(lambda case: rows(prepared, case), cases * 5)) == expected * 5


def test_a_prepared_query_remembers_no_rows(people):
    names = statements.prepared(lambda owner_id: Folder.objects.filter(owner=owner_id).values_list("name", flat=True))
    assert names(people[0].pk) == []
    people[0].folders.create(name="Work")
    assert names(people[0].pk) == ["Work"]


def test_rows_are_inserted_updated_and_deleted_as_by_the_orm(people):
    ann, bob = people
    statements.insert(folder := Folder(owner=ann, name="Work"))
    statements.insert(Folder(owner=ann, name="Home"), Folder(owner=bob, name="Home"))
    assert Folder.objects.get(name="Work") == folder

    talk, now = ann.conversations.get(title="a"), timezone.now()
    statements.update(Conversation, talk.pk, folder=folder.pk, expires_at=now)
    assert list(Conversation.objects.filter(folder=folder, expires_at=now)) == [talk]

    assert statements.delete(Folder, owner=bob.pk, name="Home") == 1
    assert statements.delete(Folder, owner=bob.pk, name="Home") == 0
    assert Folder.objects.count() == 2


def test_more_rows_than_a_statement_takes_are_all_inserted(people):
    names = [str(number) for number in range(2 * statements.ROWS_PER_STATEMENT + 1)]
    statements.insert(*(Folder(owner=people[0], name=name) for name in names))
    assert list(Folder.objects.order_by("pk").values_list("name", flat=True)) == names
