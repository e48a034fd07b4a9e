"""The CPU that each connector takes in Parley's process, against fake services in another: `make bench-connectors`."""

import asyncio
import multiprocessing
import os
import statistics
import tempfile
import time
from pathlib import Path

from agents import Agent, Message, Text
from agents.registry import connectors
from tests.model_service import ModelService
from tests.remote_services.a2a import A2AServer
from tests.remote_services.entra import SECRET, Entra
from tests.remote_services.studio import Studio
from tests.site import PROJECT

ROUNDS = 7
PACED, PAUSE, UNPACED = 300, 0.002, 3000
SENTENCE = "A sentence of ordinary length, with “quotes” and a number, {}. "
HISTORY = [
    Message(*(("user", "assistant")[n % 2], (Text(SENTENCE.format(n) * 4),), ("user", "assistant")[n % 2]))
    for n in range(1000)
]


def serve(pipe, folder):
    """Scripts the next answer of whichever service the other process is about to ask."""
    from a2a.types import Part

    model, a2a, studio, entra = ModelService(), A2AServer(), Studio(), Entra(folder)
    entra.reset()
    pipe.send((model.origin, a2a.url, studio.url, entra.settings, entra.certificate))
    while order := pipe.recv():
        use, tokens, pause = order
        words = [f" w{number}" for number in range(tokens)]

        async def work(task, words=words, pause=pause):
            for index, word in enumerate(words):
                await task.add_artifact([Part(text=word)], "a", append=bool(index))
                await asyncio.sleep(pause)
            await task.complete()

        if use == "a2a":
            a2a.will(work)
        elif use == "copilot-studio":
            about = {"streamType": "streaming", "chunkType": "delta"}
            whole = {"type": "message", "text": "".join(words)}
            words = [*({"type": "typing", "text": word, "channelData": about} for word in words), whole]
        if use != "a2a":
            model.reset()
            (studio if use == "copilot-studio" else model).will(*(s for w in words for s in (w, pause) if s))
        pipe.send(True)


async def measure(pipe):
    origin, a2a, studio, entra, os.environ["SSL_CERT_FILE"] = pipe.recv()
    cli = str(PROJECT / ".tools/copilot/node_modules/.bin/copilot")
    settings = {
        **{use: {"base_url": f"{origin}/v1"} for use in ("openai-chat", "openai-responses", "semantic-kernel")},
        **{use: {"base_url": origin, "api_key": "key"} for use in ("azure", "anthropic", "gemini", "ollama")},
        "a2a": {"base_url": a2a},
        "github-copilot": {"base_url": f"{origin}/v1", "command": cli},
        "copilot-studio": {"base_url": studio, "client_secret": SECRET, **entra},
    }

    async def cpu(use, tokens, pause=0.0, history=()):
        pipe.send((use, tokens, pause))
        pipe.recv()
        agent = Agent(connector=connectors[use](**settings[use]), model="large", context_tokens=1_000_000)
        began = time.process_time()
        reply = await agent.run("Go", history=history)
        spent = time.process_time() - began
        assert reply.text.endswith(f" w{tokens - 1}"), use
        return spent

    figures = {use: [] for use in settings}
    for _ in range(ROUNDS + 1):  # In turns, so that the machine's moods touch all alike. The first round warms up.
        for use, rows in figures.items():
            short = await cpu(use, 1)
            paced, unpaced = await cpu(use, PACED, PAUSE) - short, await cpu(use, UNPACED) - short
            rows.append(
                (paced / PACED * 1e6, unpaced / UNPACED * 1e6, short * 1e3, await cpu(use, 1, 0, HISTORY) * 1e3)
            )
    medians = {
        use: [statistics.median(column) for column in zip(*rows[1:], strict=True)] for use, rows in figures.items()
    }
    print("| Connector | A token, paced (µs) | A token, unpaced (µs) | One message (ms) | 1,000 messages (ms) |")
    for use, row in medians.items():
        cells = [f"{own:.1f} ({own / base:.1f})" for own, base in zip(row, medians["openai-chat"], strict=True)]
        print(f"| `{use}` | {' | '.join(cells)} |")
    pipe.send(None)


if __name__ == "__main__":
    here, there = multiprocessing.Pipe()
    with tempfile.TemporaryDirectory() as os.environ["PARLEY_DATA_DIR"]:
        multiprocessing.Process(target=serve, args=[there, Path(os.environ["PARLEY_DATA_DIR"])], daemon=True).start()
        asyncio.run(measure(here))
