from datetime import UTC, datetime

import pytest

from agents import Thought
from chatapp.conversations import branches
from chatapp.conversations.models import Attachment, Turn
from tests.chatapp.transfer.exports import run_import
from tests.chatapp.trees import shown
from tests.samples import sample

pytestmark = pytest.mark.django_db


@pytest.fixture
def twice(ann):
    def twice(name):
        report = run_import(ann, sample(f"exports/{name}"))
        rows = Turn.objects.count(), Attachment.objects.count()
        assert "Imported 0" in run_import(ann, sample(f"exports/{name}"))
        assert (Turn.objects.count(), Attachment.objects.count()) == rows
        return report

    return twice


def thoughts(turn):
    return [part.text for part in turn.message.parts if isinstance(part, Thought)]


@pytest.mark.parametrize("name", ["chatgpt-2025.zip", "chatgpt-2026.zip"])
def test_chatgpt(twice, ann, name):
    assert twice(name).splitlines() == [
        "Imported 2 conversations.",
        "- Not kept: Citations and widgets whose content is not in the export (1).",
    ]
    garden = ann.conversations.get(title="Garden")
    assert shown(garden) == ["What grows here?", "Ask a gardener about beans."]
    question, reply = branches.up_to(garden.leaf)
    assert (len(reply.versions), thoughts(reply)) == (2, ["**Look**\n\nFour beds."])
    assert question.message.images == [Attachment.objects.get(name="beds.png", width__gt=0).as_part()]
    assert (question.message.time.timestamp(), garden.active_at.timestamp()) == (1780000001, 1780000100.5)
    assert shown(ann.conversations.get(title="Spoken question")) == ["Spoken question", "Written answer"]


def test_claude(twice, ann):
    assert "Bread: loaf.jpg was not in the export." in twice("claude.json")
    assert shown(bread := ann.conversations.get(title="Bread")) == ["How long to proof?", "Two hours."]
    assert (len(branches.up_to(bread.leaf)[-1].versions), thoughts(bread.leaf)) == (2, ["Cold kitchen."])
    assert Attachment.objects.get(name="recipe.txt").read() == b"Flour, water"
    assert bread.active_at == datetime(2026, 1, 1, 0, 0, 3, tzinfo=UTC)


def test_librechat(twice, ann):
    twice("librechat.json")
    assert shown(ann.conversations.get(title="Tides")) == ["When is low tide?", "At noon."]


def test_open_webui(twice, ann):
    assert "small.png was not in the export." in twice("open-webui.json")
    assert (Turn.objects.count(), shown(ann.conversations.get())[2]) == (7, "second question, edited")
    assert [thought for turn in Turn.objects.all() for thought in thoughts(turn)] == ["Let me think."] * 2
