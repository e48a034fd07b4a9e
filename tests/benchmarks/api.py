"""The API beside a direct call to the same mock. Linux only: `python -m tests.benchmarks.api`."""

import asyncio
import subprocess
import sys
import time
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import aiohttp

from tests.site import Site, eventually, free_port, listens

ROUNDS, CALLERS = 101, 200
CATALOG = """
backends.mock = {{ connector = "openai-chat", base_url = "{url}" }}
backends.narrow = {{ connector = "openai-chat", base_url = "{url}", concurrency = 1000 }}
agents.plain = {{ backend = "mock", model = "mock" }}
agents.quota = {{ backend = "mock", model = "mock" }}
agents.queue = {{ backend = "narrow", model = "mock" }}
quotas.ample = {{ agent = "quota", period = "month", messages = 1000000, tokens = 10000000000 }}
"""


def cpu_seconds(pid):
    """By the clock that C's `clock_getcpuclockid` gives, which also counts the threads that have ended."""
    return time.clock_gettime(~pid << 3 | 2)


async def ask(http, url, model, prompt, *, stream=True, earlier=0):
    """Milliseconds to the first token, and to the end."""
    messages = [{"role": role, "content": "lorem " * 40} for role in ("user", "assistant") * (earlier // 2)]
    body = {"model": model, "stream": stream, "messages": [*messages, {"role": "user", "content": prompt}]}
    began, first, tail = time.perf_counter(), None, b""
    async with http.post(f"{url}/chat/completions", json=body, raise_for_status=True) as response:
        async for data in response.content.iter_any():
            first = first or (b"w0 " in data and time.perf_counter())
            tail = (tail + data)[-2000:]
    assert b'"stop"' in tail, tail
    return (first - began) * 1000, (time.perf_counter() - began) * 1000


async def measure(site, direct):
    targets = {"direct": (direct, "mock"), **{name: (f"{site.url}/v1", name) for name in ("plain", "quota", "queue")}}
    headers = {"Authorization": f"Bearer {site.person().new_key()}"}
    async with aiohttp.ClientSession(headers=headers, connector=aiohttp.TCPConnector(limit=0)) as http:
        for label, prompt, options, rounds in [
            ("20 tokens, streamed", "tokens=20", {}, ROUNDS),
            ("20 tokens, whole", "tokens=20", {"stream": False}, ROUNDS),
            ("After 1,000 messages", "tokens=20", {"earlier": 1000}, 31),
            ("8,000 tokens, streamed", "tokens=8000", {}, 11),
        ]:
            times = {name: [] for name in targets}
            for _ in range(rounds):
                for name, target in targets.items():
                    before = cpu_seconds(site.pid)
                    taken = await ask(http, *target, prompt, **options)
                    await asyncio.sleep(0.02)  # Its call is being recorded.
                    times[name].append((*taken, (cpu_seconds(site.pid) - before) * 1000))
            print(f"{label}: first token, end, and Parley's CPU, in ms")
            for name, rows in times.items():
                print(f"  {name:7}", *(f"{median(column):7.1f}" for column in zip(*rows, strict=True)))
        print(f"{CALLERS} at once, 400 tokens at 50 a second: p95 of the first token and of the end in ms, µs a token")
        for name, target in targets.items():
            before = cpu_seconds(site.pid)
            rows = await asyncio.gather(*(ask(http, *target, "tokens=400 rate=50") for _ in range(CALLERS)))
            used = (cpu_seconds(site.pid) - before) / CALLERS / 400 * 1e6
            print(
                f"  {name:7}",
                *(f"{quantiles(column, n=20)[18]:7.0f}" for column in zip(*rows, strict=True)),
                f"{used:7.0f}",
            )


def main():
    direct = f"http://127.0.0.1:{(port := free_port())}/v1"
    command = [sys.executable, Path(__file__).with_name("upstream.py"), str(port)]
    with TemporaryDirectory() as folder, subprocess.Popen(command) as upstream:
        site = Site(Path(folder))
        try:
            site.apply(CATALOG.format(url=direct))
            eventually(lambda: listens(port))
            asyncio.run(measure(site.start(), direct))
        finally:
            site.kill()
            upstream.terminate()


if __name__ == "__main__":
    main()
