"""One person with 10,000 conversations and 500,000 messages, beside one with next to nothing. Linux only.

`python -m tests.benchmarks.size [CONVERSATIONS]` imports them from the page, and then times the server.
"""

import re
import subprocess
import sys
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from tests.benchmarks import corpus
from tests.model_service import ModelService, words
from tests.server.socket_client import Client
from tests.site import CATALOG, Site

LONG, USUAL, ROUNDS = 10_000, 49, 31
WINDOWED = '[agents.windowed]\nbackend = "lab"\nmodel = "large"\ncontext_tokens = 8000\n'


def mebibytes(pid, measure="VmRSS"):
    with suppress(OSError, TypeError):
        return int(re.search(rf"{measure}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) // 1024
    return 0


def gaps_in_a_reply(person, model):
    """The milliseconds between the events of a 4 s reply at 50 tokens a second."""
    model.will(*(step for word in words(0, 200) for step in (word, 0.02)))
    with (client := Client(person)).socket:
        client.send()
        times = []
        while "status" not in client.until("grew"):
            times.append(time.perf_counter() * 1000)
    return [later - earlier for earlier, later in pairwise(times)]


def smoothness(gaps):
    return f"median {median(gaps):.0f} ms, p99 {quantiles(gaps, n=100)[98]:.0f} ms, longest {max(gaps):.0f} ms"


def time_import(site, model, person, other, count):
    size = corpus.write(file := site.folder / "export.zip", [LONG, *[USUAL] * (count - 1)])
    quiet = [gap for _ in range(3) for gap in gaps_in_a_reply(other, model)]
    upload = person.request("POST", "/imports/", data={"name": file.name, "size": file.stat().st_size}).json()
    with file.open("rb") as data:
        while (offset := data.tell()) < file.stat().st_size:
            where = {"number": 0, "name": file.name, "offset": offset}
            person.request("PUT", upload["url"], params=where, content=data.read(upload["slice"])).raise_for_status()
    person.request("POST", upload["url"] + "start/")
    began, busy, worker, server = time.monotonic(), [], [], []
    while "<progress" in (report := person.request("GET", "/settings/data/imports/").text):
        busy += gaps_in_a_reply(other, model)
        children = subprocess.run(["pgrep", "-P", str(site.pid)], capture_output=True, text=True).stdout.split()
        worker += map(mebibytes, children)
        server.append(mebibytes(site.pid))
    assert f"Imported {count} conversations" in report, report
    print(f"Import of {size / 1e9:.2f} GB: {time.monotonic() - began:.0f} s")
    for name, samples in (("worker", worker), ("server", server)):
        print(f"  Its {name}'s MiB, at five even steps: {[samples[(len(samples) - 1) * n // 4] for n in range(5)]}")
    print(f"  Gaps in a live reply: {smoothness(busy)}\n  With no import:       {smoothness(quiet)}")


def compare(name, **steps):
    """Medians in ms of alternating rounds, and each one's ratio to the first."""
    times = {label: [] for label in steps}
    for _ in range(ROUNDS):
        for label, step in steps.items():
            began = time.perf_counter()
            step()
            times[label].append((time.perf_counter() - began) * 1000)
    base = median(next(iter(times.values())))
    print(f"{name}: " + ", ".join(f"{label} {median(ms):.1f} ({median(ms) / base:.2f})" for label, ms in times.items()))


def time_pages(model, large, empty):
    def get(person, path):
        return lambda: person.request("GET", path).raise_for_status()

    def turn(client, agent):
        def turn():
            model.will(corpus.reply())
            client.send(corpus.words(20), agent=agent)
            assert client.until_the_end()["status"] == "complete"

        return turn

    long, usual = re.findall('href="/c/(.*?)/"', large.request("GET", "/lists/").text)[:2]
    turn(short := Client(empty), "windowed")()
    compare("New chat page", empty=get(empty, "/"), large=get(large, "/"))
    compare("Sidebar alone", empty=get(empty, "/lists/"), large=get(large, "/lists/"))
    paths = {"usual": get(large, f"/c/{usual}/"), "long": get(large, f"/c/{long}/")}
    compare("Opening a conversation", two_messages=get(empty, f"/c/{short.conversation}/"), **paths)
    clients = {"empty": short, "usual": Client(large, usual), "long": Client(large, long)}
    compare("A turn, window of 8,000", **{label: turn(client, "windowed") for label, client in clients.items()})
    compare("A turn, no window", **{label: turn(client, "helper") for label, client in clients.items()})
    for client in clients.values():
        client.socket.close()


def time_search(person):
    ranked = [corpus.WORDS[rank] for rank in (0, 1, 2, 3, 30, 301, 1001, 3001, 30_001)]
    queries = {
        "common": ranked[:5],
        "rare": ranked[5:],
        "absent": ["xyzzy", "q"],
        "three letters": [word[:3] for word in ranked],
        "Chinese": [word[start:end] for word in corpus.WORDS[300:3000:500] for start, end in ((0, 1), (1, 3))],
        "two words": [f"{one} {other}" for one in ranked[:6] for other in ranked[4:]],
        "five words": [" ".join([*ranked[:4], last]) for last in [*ranked[4:], "xyzzy"]],
        "only common words": [
            " ".join(corpus.WORDS[first : first + count]) for first in (4, 20) for count in (3, 6, 12)
        ],
    }

    def milliseconds(query):
        began = time.perf_counter()
        person.request("POST", "/search/", data={"q": query}).raise_for_status()
        return (time.perf_counter() - began) * 1000

    for kind, listed in queries.items():
        first, again = ([milliseconds(query) for query in listed] for _ in range(2))
        print(
            f"Search, {kind}: median {median(first):.0f} ms, longest {max(first):.0f} ms, repeated {max(again):.0f} ms"
        )


def main(count="10000"):
    model = ModelService()
    with TemporaryDirectory() as folder:
        site = Site(Path(folder))
        site.apply(CATALOG.format(url=model.url) + WINDOWED)
        try:
            large, empty, other = site.start().people(3)
            time_import(site, model, large, other, int(count))
            time_search(large)
            began = time.monotonic()
            size = len(large.request("GET", "/export/").content)
            print(
                f"Export of {size / 1e6:.0f} MB: {time.monotonic() - began:.0f} s, server at {mebibytes(site.pid)} MiB"
            )
            time_pages(model, large, empty)
        finally:
            site.kill()
            model.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
