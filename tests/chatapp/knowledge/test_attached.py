import tomllib
from uuid import UUID

import pytest
from django.conf import settings

from agents.updates import citations
from chatapp.catalog import document
from chatapp.conversations.models import Attachment, remove_discarded
from chatapp.transfer import archive
from tests.chatapp.pictures.card import card, saved
from tests.chatapp.transfer.exports import run_import
from tests.chatapp.trees import answer, erase_deleted
from tests.documents import SCAN, filler, pdf
from tests.model_service import error

pytestmark = pytest.mark.django_db(transaction=True)

LONG = f"{filler(30)}\n\nThe safe opens with zebra.\n\n{filler(30)}"
GUARDED = """
[agents.wary]
backend = "lab"
model = "large"
context_tokens = 4000
middleware = [{ use = "guard", phrases = ["zebra"] }]
"""


@pytest.fixture
def upload(client, ann):
    client.force_login(ann)
    return lambda name, data: client.post(f"/attachments/?name={name}", data, "application/octet-stream").json()


@pytest.fixture
def ask(send, upload):
    def ask(text, after=None, files=(), **fields):
        ids = [UUID(upload(name, content.encode())["id"]) for name, content in dict(files).items()]
        fields |= {"conversation": after.conversation_id} if after else {}
        return answer(send(text, files=ids, **fields))

    return ask


def test_one_that_fits_goes_whole_and_exactly_in_every_turn_and_to_every_member(ask, teams, model):
    code = "def f():\n\treturn '```'  \n"
    first = ask("Review", files={"a.py": code}, agent="plain")
    last = ask("More", first, agent="panel")
    assert [sum(text.count(code) for _, text in call.messages) for call in model.calls] == [1, 1, 1]
    assert (
        first.message.metadata["files"]
        == last.message.metadata["files"]
        == {"whole": ["a.py"], "searched": [], "unread": []}
    )


def test_a_larger_one_is_searched_for_each_question_and_is_whole_for_an_agent_with_room(ask, model):
    first = ask("What opens the safe?", files={"long.txt": LONG}, agent="plain")
    assert "zebra" in citations(first.message)[0].text
    assert len(model.calls[0].messages[-1][1]) < 2000
    assert citations(ask("Give me the gist, please, in brief", first, agent="plain").message)
    assert ask("Again", first).message.metadata["files"]["whole"] == ["long.txt"]
    assert model.embedded == []


def test_a_general_question_gets_passages_from_all_through_every_file(ask):
    given = citations(ask("Summarise both", files={"a.txt": filler(400), "b.txt": filler(401)}).message)
    assert {(c.source, c.text.split()[1]) for c in given} >= {
        (f"{f}.txt", n) for f in "ab" for n in ("0", "200", "396")
    }


def test_one_that_the_backend_finds_too_long_is_searched_instead(ask, model):
    model.will(error(400, "Too long", code="context_length_exceeded"))
    reply = ask("What opens the safe?", files={"long.txt": LONG})
    assert (reply.status, reply.message.metadata["files"]["searched"]) == ("complete", ["long.txt"])
    assert not reply.message.metadata["withheld"]


def test_one_whose_message_has_left_the_window_is_still_searched(ask, model):
    reply = ask("Read this", files={"a.txt": "The safe opens with zebra."}, agent="plain")
    for _ in range(4):
        reply = ask("word " * 150, reply, agent="plain")
    reply = ask("What opens the safe?", reply, agent="plain")
    assert reply.message.metadata["files"]["searched"] == ["a.txt"]
    assert "zebra" in model.calls[-1].messages[-1][1]
    assert len(model.calls) == 6


def test_another_branchs_document_is_not_given(ask, model):
    first = ask("One")
    second = ask("Two", first, files={"a.txt": "zebra"})
    ask("Edited", second, replaces=first.parent_id)
    assert "zebra" not in str(model.calls[-1].body)


@pytest.mark.parametrize("content", ["The safe opens with zebra.", LONG], ids=["whole", "searched"])
def test_a_guard_judges_it_and_a_refused_one_stays_out(ask, model, content):
    document.apply(tomllib.loads(GUARDED))
    assert (refused := ask("What opens the safe?", files={"a.txt": content}, agent="wary")).status == "failed"
    assert ask("What opens the safe?", refused, agent="wary").status == "complete"
    assert "zebra" not in str([call.body for call in model.calls])


def test_a_lost_file_is_named_and_a_deleted_conversation_leaves_none(ask):
    first = ask("Read", files={"a.txt": "One", "b.txt": "Two"})
    stored = [file.path for row in Attachment.objects.order_by("name") for file in (row.file, row.reading)]
    (settings.MEDIA_ROOT / stored[1]).unlink()
    assert ask("More", first).message.metadata["files"] == {"whole": ["b.txt"], "searched": [], "unread": ["a.txt"]}
    first.conversation.discard()
    erase_deleted()
    remove_discarded()
    assert not [path for path in stored if (settings.MEDIA_ROOT / path).exists()]


def test_an_export_brings_back_documents_citations_and_columns(ask, teams, ann, bob, client, tmp_path, model):
    ask("What opens the safe?", files={"long.txt": LONG * 8}, agent="duel")
    (export := tmp_path / "export.zip").write_bytes(b"".join(archive.pieces(ann)))
    assert run_import(bob, export) == "Imported 1 conversation.\n"
    client.force_login(bob)
    page = client.get((conversation := bob.conversations.get()).get_absolute_url()).text
    assert (page.count("Continue from this"), "zebra" in page) == (1, True)
    assert "zebra" in citations(ask("The safe?", conversation.leaf, user=bob).message)[0].text


def test_an_upload_is_an_image_or_a_document_by_its_content_or_says_why_not(upload, send):
    assert "isDocument" not in (image := upload("blob", saved(card(), "PNG")))
    assert "Plain cannot see images" in send(agent="plain", files=[UUID(image["id"])]).message
    assert upload("a.png", b"Text")["error"].startswith("a.png is not an image")
    assert upload("a.pdf", pdf(SCAN))["error"].startswith("a.pdf is a scan")
    assert upload("a.pdf", pdf("Text", SCAN))["caveat"].endswith("(p. 2).")
