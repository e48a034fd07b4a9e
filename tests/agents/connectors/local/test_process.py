import asyncio
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from agents import BackendError, Cause, Message
from agents.connectors.local import process
from tests.agents.connectors.local.replies import STORY, ask, eventually, first_word, picture, stream

pytestmark = [
    pytest.mark.usefixtures("shared_models"),
    pytest.mark.skipif(sys.platform != "linux", reason="These watch the worker through /proc."),
]

SERVER = """
import asyncio, uvloop
from agents.connectors.local import process
from tests.agents.connectors.local.replies import STORY, first_word, stream

async def serve():
    reply = stream(STORY, max_tokens=5000)
    await first_word(reply)
    print(process._workers["replies"].pid, flush=True)
    await asyncio.Event().wait()

uvloop.run(serve())
"""


def status(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def has_ended(pid):
    try:
        return status(pid)[0] == "Z"
    except OSError:
        return True


def cpu_seconds(pid):
    return sum(map(int, status(pid)[11:13])) / os.sysconf("SC_CLK_TCK")


@pytest.mark.parametrize(
    "message",
    [STORY, "word " * 8000, Message.user("What is this?", picture("orange"), picture("pink"))],
    ids=["writing", "reading", "looking"],
)
async def test_a_cancelled_reply_stops_computing(message):
    reply = stream(message, max_tokens=5000)
    while not getattr(await anext(reply), "label", "Writing").startswith(("Writing", "Reading", "Looking")):
        pass
    before = cpu_seconds(process._workers["replies"].pid)
    with pytest.raises(TimeoutError):
        async with asyncio.timeout(0):
            [update async for update in reply]
    await asyncio.sleep(1.5)
    assert cpu_seconds(process._workers["replies"].pid) - before < 0.75


async def test_a_cold_start_costs_the_server_almost_no_time(own_worker):
    before = time.process_time()
    await ask(STORY, max_tokens=20)
    assert time.process_time() - before < cpu_seconds(process._workers["replies"].pid) / 10


async def test_a_worker_that_dies_fails_its_reply_and_is_replaced(own_worker):
    reply = stream(STORY, max_tokens=5000)
    await first_word(reply)
    os.kill(process._workers["replies"].pid, signal.SIGKILL)
    with pytest.raises(BackendError) as raised:
        [update async for update in reply]
    assert raised.value.cause is Cause.UNAVAILABLE
    assert (await ask("Hello", max_tokens=2)).text


async def test_an_idle_worker_gives_its_memory_back_but_a_busy_one_stays(own_worker, monkeypatch):
    monkeypatch.setattr(process, "IDLE_SECONDS", 0.05)
    assert (await ask(STORY, max_tokens=20)).metadata["finish"] == "length"
    await eventually(lambda: has_ended(process._workers["replies"].pid))
    assert (await ask("Hello", max_tokens=2)).text


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
async def test_the_worker_ends_with_the_server(ending, request):
    server = await asyncio.create_subprocess_exec(
        sys.executable, "-c", SERVER, stdout=subprocess.PIPE, cwd=request.config.rootpath
    )
    worker = int(await server.stdout.readline())
    server.send_signal(ending)
    assert await asyncio.wait_for(server.wait(), 10) == -ending
    await eventually(lambda: has_ended(worker))
