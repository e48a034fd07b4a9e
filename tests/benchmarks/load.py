"""Idle sockets, many turns, floods, and the cost of a token. Linux only: `python -m tests.benchmarks.load [PART …]`."""

import asyncio
import json
import os
import resource
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from uuid import uuid4

import psycopg
from websockets.asyncio.client import connect

from tests.benchmarks import floods
from tests.benchmarks.size import mebibytes, smoothness
from tests.cluster.sites import Cluster, Single
from tests.site import eventually, free_port, listens

CATALOG = """
backends.mock = {{ connector = "openai-chat", base_url = "http://127.0.0.1:{port}/v1" }}
agents.mock = {{ backend = "mock", model = "mock" }}
"""


class Tab:
    async def open(self, site, person, conversation=None, seq=0):
        url, headers = f"ws{site.url[4:]}/socket", {**person.headers, "Origin": site.url}
        self.socket = await connect(url, additional_headers=headers, ssl=site.tls, proxy=None, ping_interval=None)
        self.conversation, self.seq = conversation or str(uuid4()), seq
        await self.follow()
        return self

    async def follow(self):
        await self.socket.send(json.dumps({"type": "follow", "conversation": self.conversation, "seq": self.seq}))
        while (kind := json.loads(await self.socket.recv())["type"]) != "current":
            assert kind == "listed"

    async def turn(self, text):
        """The times of its events, in seconds after the message."""
        command = {"type": "send", "id": str(uuid4()), "conversation": self.conversation, "agent": "mock", "text": text}
        began, times = time.perf_counter(), []
        await self.socket.send(json.dumps(command))
        async for data in self.socket:
            frame = json.loads(data)
            assert frame["type"] not in ("refused", "later"), frame
            if frame["type"] == "grew":
                times.append(time.perf_counter() - began)
            if "status" in frame:
                assert frame["status"] == "complete", frame
                self.seq = frame["seq"]
                return times
        raise ConnectionError


def cpu_seconds(pid):
    """With that of its children."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    children = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, text=True).stdout.split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK") + sum(map(cpu_seconds, children))


async def idle(site, people):
    async def browse(person):
        await (first := await Tab().open(site, person)).turn("Hi")
        return [first, *[await Tab().open(site, person, first.conversation, first.seq) for _ in range(24)]]

    async def look_now_and_then(tab, delay):  # As the page does.
        await asyncio.sleep(delay)
        while True:
            await asyncio.gather(tab.follow(), asyncio.sleep(20))

    tabs, pid = [tab for person in people for tab in await browse(person)], site.nodes[0].pid
    before, tasks = cpu_seconds(pid), []
    tasks += [asyncio.create_task(look_now_and_then(tab, 20 * n / len(tabs))) for n, tab in enumerate(tabs)]
    assert not (await asyncio.wait(tasks, timeout=60))[0]
    print(f"{len(tabs)} idle sockets: {mebibytes(pid)} MiB, {(cpu_seconds(pid) - before) / 60:.0%} of a core")
    print(f"  A reply beside them: {smoothness(await gaps(site, people[0]))}")


async def turns(site, people):
    async def talk(person):
        tab = await Tab().open(site, person)
        for _ in range(10):
            await tab.turn(f"{uuid4()} tokens=20")
        await tab.socket.close()

    readings = []
    for _ in range(10):
        for start in range(0, 200, 20):
            await asyncio.gather(*map(talk, people[start : start + 20]))
        readings.append(mebibytes(site.nodes[0].pid))
    print(f"MiB after every 2,000 of 20,000 turns: {readings}")


async def gaps(site, person):
    times = await (await Tab().open(site, person)).turn("tokens=400 rate=50")
    return [(later - earlier) * 1000 for earlier, later in pairwise(times)]


async def flood(kind, site, people):
    await (await Tab().open(site, people[0])).turn("Hi")
    before, quiet = mebibytes(pid := site.nodes[0].pid), await gaps(site, people[0])
    command = [sys.executable, floods.__file__, kind, site.url, json.dumps(people[1].headers)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as flooder:
        flooder.stdout.readline()
        seen = await gaps(site, people[0])
        print(f"{kind}: {flooder.stdout.read().strip()}")
    print(f"  From {before} MiB to a peak of {mebibytes(pid, 'VmHWM')}")
    print(f"  Gaps in another's reply: {smoothness(seen)}. Before it: {smoothness(quiet)}")


async def tokens(count, site, people):
    """So many replies at a time, begun over 8 s as in steady use."""
    tabs = [await Tab().open(site, person) for person in people[:count]]
    for tab in tabs[:20]:
        await tab.turn("Hi")
    parts = {"nodes": [node.pid for node in site.nodes]}
    parts |= {name: [getattr(site, name).process.pid] for name in ("postgres", "redis", "nginx") if site.postgres}

    def readings():
        counted = {name: sum(map(cpu_seconds, pids)) * 1e6 for name, pids in parts.items()}
        if site.postgres:
            with psycopg.connect(site.postgres.url) as database:
                counted["WAL bytes"] = int(database.execute("SELECT pg_current_wal_lsn() - '0/0'").fetchone()[0])
        return counted

    async def talk(number, tab):
        await asyncio.sleep(8 * number / len(tabs))
        return [await tab.turn("tokens=400 rate=50") for _ in range(3)]

    before = readings()
    replies = [
        times for each in await asyncio.gather(*map(talk, range(len(tabs)), tabs, strict=True)) for times in each
    ]
    costs = {name: round((value - before[name]) / (400 * len(replies)), 1) for name, value in readings().items()}
    print(f"{type(site).__name__}, {len(tabs)} live replies. CPU per token in µs: {costs}")
    print(f"  Events a second in a reply: {median(map(len, replies)) / 8:.0f}", end=". ")
    print(f"p95 of an 8 s reply: {quantiles([times[-1] for times in replies], n=20)[-1]:.1f} s")
    print(f"  MiB: {[mebibytes(node.pid) for node in site.nodes]}")


PARTS = {
    "idle": [(idle, Single)],
    "turns": [(turns, Single)],
    "flood": [(partial(flood, kind), Single) for kind in floods.KINDS],
    "tokens": [(partial(tokens, count), shape) for count in (100, 200) for shape in (Single, Cluster)],
}


@contextmanager
def upstream():
    with subprocess.Popen([sys.executable, Path(__file__).with_name("upstream.py"), str(port := free_port())]) as mock:
        try:
            eventually(lambda: listens(port))
            yield port
        finally:
            mock.kill()


def main(*names):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    for measure, make_site in (pair for name in names or PARTS for pair in PARTS[name]):
        with (
            TemporaryDirectory() as folder,
            upstream() as port,
            make_site(Path(folder), CATALOG.format(port=port)) as site,
        ):
            asyncio.run(measure(site, site.nodes[0].people(200)))


if __name__ == "__main__":
    main(*sys.argv[1:])
