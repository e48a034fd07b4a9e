from tests.documents import filler
from tests.model_service import Gate
from tests.site import CATALOG, CREW, eventually

COLLECTION = "/admin/catalog/collection/1"


def test_indexing_survives_kill_9_without_embedding_twice_and_a_deletion_leaves_nothing(new_site, model):
    new_site.apply(CATALOG.format(url=model.url) + CREW)
    admin, gate = new_site.start().person(admin=True), Gate()
    model.embedding = lambda texts: gate if len(model.embedded) >= 64 else None
    text = filler(128) + " Quetzalcoatl"
    admin.request("POST", f"{COLLECTION}/upload/", params={"name": "a.txt"}, content=text.encode())
    eventually(lambda: "Indexing 50%" in admin.request("GET", f"{COLLECTION}/progress/").text, timeout=90)
    new_site.kill()
    new_site.shell("Document.objects.update(heard_at='2000-01-01T00:00Z')")
    model.embedding = lambda texts: None
    new_site.start()
    eventually(
        lambda: "Ready: 1 of 1. Passages: 128." in admin.request("GET", f"{COLLECTION}/progress/").text, timeout=90
    )
    assert len(model.embedded) == len(set(model.embedded)) == 128

    pk = new_site.shell("print(Document.objects.get().pk)").strip()
    assert new_site.files_holding(b"Quetzalcoatl")
    admin.request("POST", f"/admin/knowledge/document/{pk}/delete/", data={"post": "yes"})
    eventually(lambda: not new_site.files_holding(b"Quetzalcoatl"), timeout=90)
