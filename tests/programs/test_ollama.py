"""A real Ollama with SmolLM2-135M, through each API that it speaks."""

import re
import subprocess

import pytest
from huggingface_hub import snapshot_download

from agents import Agent, BackendError, Cause, Message, Options, Text
from agents.connectors.local import SMALLEST_MODEL
from agents.registry import connectors
from tests.server.socket_client import Client
from tests.site import PROJECT, eventually, free_port

OLLAMA = PROJECT / ".tools/ollama/bin/ollama"
PATHS = {"ollama": "", "openai-chat": "/v1", "openai-responses": "/v1", "anthropic": ""}
MODELFILE = """FROM ./weights
TEMPLATE "{{- range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"
PARAMETER stop <|im_end|>
PARAMETER temperature 0
"""


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ollama")
    snapshot_download(SMALLEST_MODEL, allow_patterns=["*.json", "model.safetensors"], local_dir=folder / "weights")
    (folder / "Modelfile").write_text(MODELFILE)
    host = f"127.0.0.1:{free_port()}"
    run = {"env": {"HOME": str(folder), "OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1"}, "cwd": folder}
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen([OLLAMA, "serve"], stderr=log, stdout=log, **run) as server,
    ):
        try:
            eventually(lambda: subprocess.run([OLLAMA, "list"], capture_output=True, **run).returncode == 0)
            subprocess.run([OLLAMA, "create", "smol"], check=True, capture_output=True, **run)
            yield f"http://{host}"
        finally:
            server.terminate()


def agent(url, use, **fields):
    connector = connectors[use](base_url=url + PATHS[use])
    return Agent(
        **{"connector": connector, "model": "smol", "options": Options(max_tokens=24, temperature=0), **fields}
    )


@pytest.mark.parametrize("use", PATHS)
async def test_it_streams_an_answer_lists_its_model_and_says_when_it_is_cut_off(url, use):
    pieces = [u.text async for u in agent(url, use).stream("What is the capital of France?") if isinstance(u, Text)]
    assert ("Paris" in "".join(pieces), len(pieces) > 1) == (True, True)
    story = await agent(url, use).run("Tell me a long story.")
    assert (story.metadata["finish"], story.metadata["usage"]["output_tokens"]) == ("length", 24)
    assert await agent(url, use).connector.models() == ["smol:latest"]
    with pytest.raises(BackendError) as raised:
        await agent(url, use, model="another").run("Hi")
    assert raised.value.cause == Cause.NOT_FOUND


async def test_a_prompt_past_ollamas_default_window_is_read_whole(url):
    reply = await agent(url, "ollama", options=Options(max_tokens=1)).run(" word" * 4300)
    assert reply.metadata["usage"]["input_tokens"] > 4300


async def test_what_does_not_fit_is_never_dropped_in_silence(url):
    small = Agent(
        connector=connectors["ollama"](base_url=url, context_tokens=256), model="smol", options=Options(max_tokens=8)
    )
    history = [Message.user(" word" * 400), Message("assistant", (Text("Yes."),))]
    with pytest.raises(BackendError) as raised:
        await small.run(history[0])
    assert raised.value.cause == Cause.OVERFLOW
    assert (await small.run("Hi", history=history)).metadata["window"]["omitted"] == 2


def test_one_chat_moves_through_all_four(url, new_site):
    tables = '[backends.{0}]\nconnector = "{0}"\nbase_url = "{1}"\n'
    tables += '[agents.{0}]\nbackend = "{0}"\nmodel = "smol"\nmax_tokens = 16\n'
    new_site.apply("".join(tables.format(use, url + path) for use, path in PATHS.items()))
    with (client := Client(new_site.start().person())).socket:
        for use in PATHS:
            client.send("What is the capital of France?", agent=use)
            assert client.until_the_end()["status"] in ("complete", "truncated")
    tokens_in = [int(count) for count in re.findall(r"(\d+) tokens in", str(client.frames))]
    assert (len(tokens_in), tokens_in) == (4, sorted(set(tokens_in)))
