import tomllib

import msgspec
import pytest
from django.conf import settings

from chatapp.catalog import document
from chatapp.memory.models import Memory
from chatapp.transfer import preferences
from tests.chatapp.trees import answer
from tests.local_models import link_models
from tests.model_service import calling
from tests.site import CREW

pytestmark = pytest.mark.django_db(transaction=True)


def test_a_fact_returns_in_a_later_conversation_of_its_own_person_and_in_no_temporary_one(teams, send, model, bob):
    for fields in ({}, {"temporary": True}):
        model.will(calling("remember", {"fact": f"Has a cat {fields}"}))
        answer(send(agent="librarian", **fields))
    assert list(Memory.objects.values_list("text", flat=True)) == ["Has a cat {}"]
    for fields in ({}, {"user": bob}, {"temporary": True}):
        answer(send(agent="librarian", **fields))
    assert ["Has a cat" in str(call.body) for call in model.calls[-3:]] == [True, False, False]


def test_of_many_facts_those_that_bear_on_the_question_return(teams, send, model, ann, monkeypatch):
    monkeypatch.setattr("chatapp.memory.store.PATIENCE", 600)  # The model may have to be downloaded.
    link_models(settings.DATA_DIR)
    facts = [
        "Is allergic to peanuts",
        "Works on project Xq7",
        *(f"Attended lecture number {n} on geology" for n in range(200)),
    ]
    Memory.objects.bulk_create(Memory(owner=ann, text=text) for text in facts)
    answer(send("xq7", agent="librarian"))
    assert facts[1] in model.calls[-1].messages[-1][1]
    assert not any(memory.vector for memory in Memory.objects.all())  # No admin has asked for that model yet.
    document.apply(tomllib.loads(CREW.replace('"memory"', '{ use = "memory", by_meaning = true }')))
    for question, fact in (("Which snacks are unsafe for me?", facts[0]), ("xq7", facts[1])):
        answer(send(question, agent="librarian"))
        assert fact in (content := model.calls[-1].messages[-1][1])
        assert content.count("lecture") < 100
    assert not [text for text in model.embedded if "peanuts" in text]


def test_nobody_sees_edits_or_deletes_anothers_memories(client, ann, bob):
    memory = ann.memories.create(text="Has a cat")
    client.force_login(bob)
    assert "Has a cat" not in client.get("/settings/memories/").text
    assert client.post(f"/settings/memories/{memory.pk}/", {"text": "Mine"}).status_code == 404
    for which in (memory.pk, "all", "9" * 30):
        client.post("/settings/memories/delete/", {"memory": which})
    assert Memory.objects.get().text == "Has a cat"


def test_memories_travel_with_an_export_once(ann, bob):
    for text in ("Old", "New"):
        ann.memories.create(text=text)
    for _ in range(2):
        assert list(preferences.restore(bob, msgspec.to_builtins(preferences.of(ann)))) == []
    assert [memory.text for memory in bob.memories.all()] == ["New", "Old"]
