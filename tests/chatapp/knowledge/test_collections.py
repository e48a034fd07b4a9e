import asyncio
import errno
import re
import tomllib
from concurrent.futures import ThreadPoolExecutor
from io import StringIO
from pathlib import Path

import pytest
from django.conf import settings
from django.contrib.auth.models import Group, Permission
from django.core.management import CommandError, call_command

from agents.updates import citations
from chatapp.catalog import document
from chatapp.catalog.models import Collection, Provider
from chatapp.conversations.models import remove_discarded
from chatapp.knowledge import indexing, shelves
from chatapp.knowledge.models import Batch, Document
from chatapp.rendering.citations import cited_and_not
from tests.chatapp.trees import answer
from tests.documents import SCAN, filler, pdf
from tests.local_models import link_models
from tests.model_service import error

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def handbook(teams):
    return Collection.objects.get()


@pytest.fixture
def found(send):
    return lambda text, **fields: citations(answer(send(text, agent="librarian", **fields)).message)


def index(collection=None, **files):
    for name, data in files.items():
        Document.objects.put(collection, name.replace("_", "."), data if isinstance(data, bytes) else data.encode())
    while asyncio.run(indexing.index_next(Document.objects.all())):
        pass


def test_a_reply_cites_a_passage_that_was_found_by_meaning_with_its_page(handbook, send, model, client, ann):
    index(handbook, rules_pdf=pdf("Park the automobile outside.", "A <b>vacation</b> lasts 30 days."))
    model.will("Thirty days [1], not `x[1]` or [7].")
    reply = answer(send("Holiday?", agent="librarian"))
    assert (citations(reply.message)[0].page, reply.message.metadata["usage"]["input_tokens"] > 7) == (2, True)
    client.force_login(ann)
    page = client.get(reply.conversation.get_absolute_url()).text
    assert re.findall('data-do="cite" value="(.)"', page) == ["1"]
    assert "A &lt;b&gt;vacation&lt;/b&gt; lasts" in page
    opened = client.get(re.search(r'href="(/documents/.*?)#page=2"', page)[1])
    assert (opened["Content-Type"], opened.content[:5]) == ("application/pdf", b"%PDF-")
    assert "\\[1\\] rules.pdf, page 2" in client.get(f"/c/{reply.conversation_id}/markdown/").text


def test_the_built_in_model_finds_other_words_for_the_same_thing(handbook, found, model, monkeypatch):
    monkeypatch.setattr("chatapp.knowledge.library.PATIENCE", 600)  # The machine may be busy.
    link_models(settings.DATA_DIR)
    document.apply(tomllib.loads("[collections.handbook]"))
    index(handbook, a_txt="Invoices are paid within a month.", b_txt="Dogs may not enter the office.")
    assert [found(query)[0].source for query in ("Can I bring my puppy?", "bill settlement")] == ["b.txt", "a.txt"]
    assert model.embedded == []


def test_only_its_groups_search_a_collection_or_open_its_documents(handbook, found, ann, bob, client, model):
    index(handbook, a_html="<p>The cat is called Mog.")
    handbook.groups.add(insiders := Group.objects.get(name="insiders"))
    ann.groups.add(insiders)
    url = found("cat")[0].url
    assert found("cat", user=bob) == []
    assert "Mog" not in str(model.calls[-1].body)
    assert client.get(url).status_code == 302
    client.force_login(bob)
    assert client.get(url).status_code == 404
    client.force_login(ann)
    assert client.get(url)["Content-Type"] == "application/octet-stream"


def test_only_what_has_changed_is_embedded_again_and_the_old_version_is_gone(handbook, found, model):
    index(handbook, a_txt=(text := filler(80) + "\n\nThe cat is Mog."))
    old_file, _ = Document.objects.get().file.path, found("cat")
    model.embedded.clear()
    assert not Document.objects.put(handbook, "a.txt", text.encode())
    index(handbook, a_txt=text.replace("Mog", "Tom"))
    assert len(model.embedded) == 1
    assert ["Tom" in citation.text for citation in found("cat") if "cat" in citation.text] == [True]
    remove_discarded()
    assert not [path for path in (settings.MEDIA_ROOT / "documents").iterdir() if str(path) == old_file]


def test_a_deleted_document_is_gone_from_an_index_that_is_in_memory(handbook, found, monkeypatch):
    monkeypatch.setattr(shelves, "SEGMENT_PASSAGES", 1)
    monkeypatch.setattr(shelves, "BATCHES_PER_READ", 1)
    index(handbook, a_txt="One cat", b_txt="Two cat", c_txt="Three cat")
    assert len(found("cat")) == 3
    Document.objects.get(name="b.txt").delete()
    index(handbook, d_txt="Four cat")
    assert {citation.source for citation in found("cat")} == {"a.txt", "c.txt", "d.txt"}
    document.apply(tomllib.loads('[agents.librarian]\nbackend = "lab"\nmodel = "large"'))
    handbook.delete()
    assert not Batch.objects.exists()


def test_a_version_that_cannot_be_read_says_why_and_takes_the_old_one_with_it(handbook, found):
    index(handbook, a_pdf=pdf("A cat"))
    index(handbook, a_pdf=pdf(SCAN))
    assert (Document.objects.get().state, Document.objects.get().problem[:15]) == ("failed", "a.pdf is a scan")
    assert found("cat") == []


def test_an_outage_during_an_update_costs_no_vector_that_was_made_before(handbook, found, model):
    Collection.objects.update(search="vector")
    index(handbook, a_txt=filler(40))
    model.embedding = lambda texts: error(401, "Bad key")
    index(handbook, a_txt=(text := filler(40) + " Zebra"))
    model.embedding, model.embedded = lambda texts: None, []
    assert "Zebra" in found("zebra")[0].text
    index(handbook, a_txt=text)
    assert len(model.embedded) == 2


def test_a_range_cites_each_passage_in_it(handbook, send, model):
    index(handbook, a_txt="One cat", b_txt="Two cat", c_txt="Three cat")
    model.will("All of them [1–3].")
    assert cited_and_not(answer(send("cat", agent="librarian")).message)[1] == []


def test_without_embeddings_it_goes_by_words_and_says_so(handbook, send, found, model):
    model.embedding = lambda texts: error(401, "Bad key")
    index(handbook, a_txt="A cat")
    assert "by its words only" in Document.objects.get().problem
    reply = answer(send("cat", agent="librarian")).message
    assert (len(citations(reply)), "only its words" in reply.metadata["notices"][0]) == (1, True)
    model.embedding = lambda texts: None
    index(handbook, a_txt="A cat")
    assert (Document.objects.get().problem, len(found("kitten"))) == ("", 1)


def test_another_model_has_everything_embedded_again_and_keywords_need_none(handbook, found, model):
    index(handbook, a_txt="A cat")
    handbook.model = "other"
    handbook.save()
    assert (len(found("cat")), found("kitten")) == (1, [])
    index()
    assert len(found("kitten")) == 1
    model.embedded.clear()
    handbook.search = "keyword"
    handbook.save()
    index()
    assert (len(found("cat")), model.embedded) == (1, [])


def test_a_file_that_is_replaced_in_mid_indexing_ends_as_the_new_one(handbook, found, model):
    model.embedding = lambda texts: "Old" in texts[0] and replace() and None

    def replace():
        with ThreadPoolExecutor() as thread:
            return thread.submit(Document.objects.put, handbook, "a.txt", b"New cat").result()

    index(handbook, a_txt="Old cat")
    assert [citation.text for citation in found("cat")] == ["New cat"]


@pytest.mark.parametrize("limit", ["MAX_PASSAGES", "MAX_NUMBERS"])
def test_a_collection_that_is_full_refuses_more(handbook, monkeypatch, limit):
    monkeypatch.setattr(indexing, limit, 4)
    index(handbook, a_txt="Fits", b_txt=filler(20))
    assert "holds up to" in Document.objects.get(state="failed", name="b.txt").problem
    monkeypatch.undo()
    index(handbook, b_txt=filler(20))
    assert Document.objects.get(name="b.txt").state == "ready"


def test_the_command_mirrors_a_folder_and_leaves_uploads_alone(handbook, tmp_path):
    def mirror():
        call_command("add_documents", "handbook", str(tmp_path), stdout=(out := StringIO()))
        return out.getvalue().splitlines()

    with pytest.raises(CommandError, match="holds no PDF"):
        mirror()
    index(handbook, uploaded_txt="Stays")
    (tmp_path / "hr").mkdir()
    for name, data in {"hr/a.md": b"A", "b.TXT": b"B", "c.pdf": pdf(SCAN), ".env.txt": b"X", "d.png": b"D"}.items():
        (tmp_path / name).write_bytes(data)
    assert mirror() == [
        "New or changed: 3. Unchanged: 0. Removed: 0.",
        "Of other kinds, and left out: 1, such as d.png.",
        "c.pdf is a scan, and has no text. Run it through text recognition (OCR) first.",
        "Ready: 2 of 3.",
    ]
    (tmp_path / "c.pdf").unlink()
    (tmp_path / "b.TXT").write_text("Changed")
    assert mirror()[0] == "New or changed: 1. Unchanged: 1. Removed: 1."
    assert sorted(Document.objects.values_list("name", flat=True)) == ["b.TXT", "hr/a.md", "uploaded.txt"]
    (tmp_path / "uploaded.txt").write_text("Another")
    with pytest.raises(CommandError, match="from an upload"):
        mirror()


def test_the_command_names_what_it_may_not_read_and_removes_nothing_for_that(handbook, tmp_path, monkeypatch):
    def refuse(method):
        def refusing(path, *args, **kwargs):
            if path.is_relative_to(tmp_path):
                raise PermissionError(errno.EACCES, "Permission denied", str(path))
            return allowed(path, *args, **kwargs)

        allowed = getattr(Path, method)
        monkeypatch.setattr(Path, method, refusing)

    (tmp_path / "a.txt").write_text("A")
    call_command("add_documents", "handbook", str(tmp_path))
    refuse("open")
    call_command("add_documents", "handbook", str(tmp_path), stdout=(out := StringIO()))
    assert out.getvalue().startswith("a.txt: Permission denied.\nNew or changed: 0. Unchanged: 0. Removed: 0.")
    refuse("iterdir")
    with pytest.raises(CommandError, match="Permission denied"):
        call_command("add_documents", "handbook", str(tmp_path))
    assert Document.objects.get().state == "ready"


def test_uploading_and_deleting_take_the_right_to_change_the_collection(handbook, client, ann):
    index(handbook, a_txt="A")
    ann.is_staff = True
    ann.save()
    client.force_login(ann)
    base, delete = (
        f"/admin/catalog/collection/{handbook.pk}",
        f"/admin/knowledge/document/{Document.objects.get().pk}/delete/",
    )

    def statuses():
        upload = client.post(f"{base}/upload/?name=b.txt", b"B", "application/octet-stream")
        return [client.get(f"{base}/progress/").status_code, upload.status_code, client.get(delete).status_code]

    assert statuses() == [403, 403, 403]
    ann.user_permissions.add(Permission.objects.get(codename="view_collection"))
    assert statuses() == [200, 403, 403]
    ann.user_permissions.add(Permission.objects.get(codename="change_collection"))
    assert statuses() == [200, 200, 200]


def test_a_collection_goes_with_its_documents_once_no_agent_uses_it(handbook, client, ann):
    index(handbook, a_txt="A", b_txt="B")
    ann.is_staff = True
    ann.save()
    ann.user_permissions.add(Permission.objects.get(codename="delete_collection"))
    client.force_login(ann)
    path = f"/admin/catalog/collection/{handbook.pk}/delete/"
    assert "permission to delete" in client.get(path).text
    ann.user_permissions.add(Permission.objects.get(codename="change_collection"))
    assert "knowledge of Librarian" in client.post(path, {"post": "yes"}).text
    Provider.objects.all().delete()
    assert "Documents: 2" in client.get(path).text
    client.post(path, {"post": "yes"})
    assert (Collection.objects.count(), Document.objects.count(), Batch.objects.count()) == (0, 0, 0)
