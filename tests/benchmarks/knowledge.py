"""Recall and speed of retrieval, and the cost of documents and teams.

The collection is the Python documentation that Debian's python3-doc installs. Linux only.

`python -m tests.benchmarks.knowledge [FOLDER]` keeps its site in that folder, so that a second run need not index.
The questions are model-labelled. Their answers are phrases of that documentation (© Python Software Foundation).
"""

import asyncio
import json
import os
import re
import sys
import time
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from uuid import uuid4

import django

from tests.benchmarks.size import ROUNDS, compare, gaps_in_a_reply, mebibytes, smoothness
from tests.documents import filler, pdf
from tests.local_models import link_models
from tests.model_service import ModelService
from tests.server.socket_client import Client
from tests.site import CATALOG, Site

CORPUS = Path("/usr/share/doc/python3/html").resolve()
LEFT_OUT = re.compile(r"genindex|py-modindex|contents\.|search\.|whatsnew/changelog")
QUESTIONS = [json.loads(line) for line in Path(__file__).with_name("questions.jsonl").read_text().splitlines()]
LARGE = 100_000
SETUP = """
[collections.python]
[collections.large]
[agents.librarian]
backend = "lab"
model = "large"
providers = [{ use = "knowledge", collection = "large" }]
[teams.panel]
members = ["helper", "private"]
[teams.duel]
members = ["helper", "private"]
mode = "compare"
"""


def plain(text):
    return " ".join(re.findall(r"[^\W_]+", text.lower()))


def time_indexing(site, model, admin):
    from chatapp.knowledge.models import Document

    quiet = [gap for _ in range(3) for gap in gaps_in_a_reply(admin, model)]
    names = [str(path.relative_to(CORPUS)) for path in sorted(CORPUS.rglob("*.html"))]
    began, busy = time.monotonic(), []
    for name in (name for name in names if not LEFT_OUT.match(name)):
        options = {"params": {"name": name}, "content": (CORPUS / name).read_bytes()}
        admin.request("POST", "/admin/catalog/collection/1/upload/", **options).raise_for_status()
    while Document.objects.under_way().exists():
        busy += gaps_in_a_reply(admin, model)
    assert not Document.objects.exclude(problem="").exists()
    passages = sum(Document.objects.values_list("passages", flat=True))
    print(f"Indexing {Document.objects.count()} files, {passages:,} passages: {time.monotonic() - began:.0f} s")
    print(f"  Gaps in a live reply: {smoothness(busy)}\n  With no indexing:     {smoothness(quiet)}")


async def search(user, collection, questions):
    """For each question, the passages and the milliseconds, through all that a run goes through."""
    from agents import Citation, Request
    from chatapp.knowledge.library import StoredLibrary

    results = []
    for question in questions:
        began = time.perf_counter()
        updates = StoredLibrary(user).search(Request(messages=(), model=""), collection, question["question"], 5)
        passages = [update async for update in updates if isinstance(update, Citation)]
        results.append((passages, (time.perf_counter() - began) * 1000))
    return results


def measure_recall(user):
    from chatapp.catalog.models import Collection

    groups = {"all": QUESTIONS}
    groups |= {style: [q for q in QUESTIONS if q["style"] == style] for style in ("named", "described", "terse")}
    for kind in ("keyword", "vector", "joined"):
        Collection.objects.update(search=kind)  # Saving it would have it indexed again.
        found = {
            q["question"]: any(plain(answer) in plain(passage.text) for answer in q["answers"] for passage in passages)
            for q, (passages, _) in zip(QUESTIONS, asyncio.run(search(user, "python", QUESTIONS)), strict=True)
        }
        recalls = (f"{name} {sum(found[q['question']] for q in some) / len(some):.2f}" for name, some in groups.items())
        print(f"Recall at 5, {kind}: {', '.join(recalls)}")


def time_retrieval(site, model, admin, user):
    """The large collection is copies of the real one's rows, since the time depends on the sizes alone."""
    from chatapp.knowledge.models import Document

    total = sum(Document.objects.filter(collection=2).values_list("passages", flat=True))
    while total < LARGE:
        for document in Document.objects.filter(collection=1):
            batches = list(document.batches.all())
            document.pk, document.name, document.collection_id = uuid4(), uuid4().hex, 2
            document.save(force_insert=True)
            for batch in batches:
                batch.pk, batch.document, batch.collection_id = None, document, 2
                batch.save()
            total += document.passages
    first, *times = (ms for _, ms in asyncio.run(search(user, "large", [QUESTIONS[0], *QUESTIONS])))
    print(
        f"Retrieval over {total:,} passages: median {median(times):.0f} ms, p95 {quantiles(times, n=20)[18]:.0f} ms,",
        end="",
    )
    print(f" longest {max(times):.0f} ms, and {first:.0f} ms for the first, which loads the index")
    before = mebibytes(site.pid)
    for agent in ("helper", "librarian"):
        times = []
        for question in QUESTIONS[:41]:
            with (client := Client(admin)).socket:
                began = time.perf_counter()
                client.send(question["question"], agent=agent)
                while not client.until("grew")["parts"]:
                    pass
                times.append((time.perf_counter() - began) * 1000)
        print(f"First word of {agent}, by socket: median {median(times[1:]):.0f} ms, the first {times[0]:.0f} ms")
    print(f"The server's MiB: {before} before, {mebibytes(site.pid)} with that index")


def time_documents_and_teams(admin):
    def upload(name, data):
        return lambda: admin.upload(name, data).raise_for_status().json()["id"]

    def answer(agent, replies=1, files=list):
        def answer():
            with (client := Client(admin)).socket:
                client.send("What does paragraph 7 say?", agent=agent, files=files())
                for _ in range(replies):
                    assert client.until_the_end()["status"] == "complete"

        return answer

    files = {"1 page": ("a.pdf", pdf(filler(5))), "500 pages": ("a.pdf", pdf(*[filler(5)] * 500))}
    files["10 MB of text"] = ("a.txt", filler(20_000).encode())
    uploads = {label: upload(*file) for label, file in files.items()}
    compare("Uploading", **uploads)
    ready = {label: [send() for _ in range(ROUNDS)] for label, send in uploads.items()}
    asking = {label: answer("helper", files=lambda ids=ids: [ids.pop()]) for label, ids in ready.items()}
    compare("A whole answer", plain=answer("helper"), in_turn=answer("panel", 2), beside=answer("duel", 2), **asking)


def main(folder):
    model, site = ModelService(), Site(Path(folder))
    link_models(site.data)
    site.apply(CATALOG.format(url=model.url) + SETUP)
    os.environ.update(site.env, DJANGO_SETTINGS_MODULE="chatapp.settings")
    django.setup()
    from django.contrib.auth.models import User

    from chatapp.knowledge.models import Document

    try:
        user = User.objects.get(pk=(admin := site.start().person(admin=True)).id)
        if not Document.objects.exists():
            time_indexing(site, model, admin)
        measure_recall(user)
        time_retrieval(site, model, admin, user)
        time_documents_and_teams(admin)
    finally:
        site.kill()
        model.close()


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(sys.argv[1] if sys.argv[1:] else scratch)
