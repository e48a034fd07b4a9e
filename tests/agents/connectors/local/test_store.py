import asyncio
import json
import os
import re
import signal
import time

import pytest

from agents import Cause, Finish, Progress
from agents.connectors.local import process
from tests.agents.connectors.local.hub import MODEL
from tests.agents.connectors.local.replies import ask, eventually, refusal, stream, updates


def files(store):
    return sorted(path.name for path in store.rglob("[!.]*") if path.is_file())


def configure(folder, **changes):
    config = folder / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | changes))


async def half_download(hub):
    hub.pause = 0.2
    reply = stream("Hello", model=MODEL)
    while (await anext(reply)).fraction is None:
        pass
    hub.pause = 0
    return reply


async def test_a_first_use_shows_its_download_a_few_times_a_second(hub):
    hub.pause, began = 0.06, time.monotonic()
    sent = await updates("Hello", model=MODEL, max_tokens=1)
    shown = [u for u in sent if isinstance(u, Progress) and re.fullmatch(r"Downloading toy: \d of 6 MB", u.label)]
    assert 2 <= len(shown) <= 3 * (time.monotonic() - began)
    assert 0 < shown[0].fraction < shown[-1].fraction <= 1
    assert sent[-1] == Finish("length", MODEL)


async def test_only_what_runs_is_kept_and_nothing_is_requested_again(hub, empty_store):
    await ask("Hello", model=MODEL, max_tokens=1)
    assert files(empty_store) == ["config.json", "decoder.onnx", "decoder.weights", "embeddings.npy", "tokenizer.json"]
    hub.requests.clear()
    await ask("Hello", model=MODEL, max_tokens=1)
    assert hub.requests == []


async def test_no_token_is_sent_and_nothing_is_written_at_home(hub, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_TOKEN", "hf_made_up")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (tmp_path / "home").mkdir()
    await ask("Hello", model=MODEL, max_tokens=1)
    assert {request.headers["Authorization"] for request in hub.requests} == {None}
    assert all(request.path.startswith(f"/{MODEL}/") for request in hub.requests)
    assert list((tmp_path / "home").iterdir()) == []


async def test_two_first_uses_share_one_download_and_both_watch_it(hub):
    hub.pause = 0.08
    for sent in await asyncio.gather(*[updates("Hello", model=MODEL, max_tokens=1) for _ in range(2)]):
        assert any(isinstance(update, Progress) and "MB" in update.label for update in sent)
        assert sent[-1] == Finish("length", MODEL)
    assert hub.downloads == [0]


async def test_a_stopped_download_is_carried_on_by_the_next_reply(hub):
    await (await half_download(hub)).aclose()
    await ask("Hello", model=MODEL, max_tokens=1)
    assert [start > 0 for start in hub.downloads] == [False, True]


async def test_a_killed_download_and_the_remains_of_a_conversion_do_no_harm(hub, empty_store):
    reply = await half_download(hub)
    os.kill(process._workers["replies"].pid, signal.SIGKILL)
    await eventually(lambda: process._workers["replies"].retired)
    await reply.aclose()
    [converted] = empty_store.glob(".partial/*/converted")
    (converted / "decoder.onnx").write_text("half")

    assert (await ask("Hello", model=MODEL, max_tokens=1)).metadata["model"] == MODEL
    assert [start > 0 for start in hub.downloads] == [False, True]
    assert files(empty_store / ".partial") == []


@pytest.mark.parametrize("tamper", [lambda data: data[:1_000_000], lambda data: data[::-1]], ids=["cut", "garbled"])
async def test_a_bad_download_is_a_brief_fault(hub, tamper):
    hub.tamper = tamper
    assert (await refusal("Hello", model=MODEL)).cause.is_brief
    hub.tamper = bytes
    assert (await ask("Hello", model=MODEL, max_tokens=1)).metadata["model"] == MODEL


async def test_a_wrong_name_is_not_found_and_leaves_nothing_behind(hub, empty_store, tmp_path):
    for model in ["parley/missing", "not an id", "", "../../elsewhere", tmp_path / "missing"]:
        error = await refusal("Hello", model=model)
        assert error.cause is Cause.NOT_FOUND
        assert str(model) in error.detail
    assert files(empty_store) == []


async def test_without_a_network_it_says_that_the_first_use_needs_one(hub):
    hub.__exit__()
    error = await refusal("Hello", model=MODEL)
    assert error.cause is Cause.UNREACHABLE
    assert "needs the internet" in error.detail


async def test_what_cannot_run_is_refused_before_its_weights_are_fetched(hub, toy):
    for key, value in [("rope_scaling", {"rope_type": "llama3"}), ("model_type", "gpt2")]:
        configure(toy, **{key: value})
        error = await refusal("Hello", model=MODEL)
        assert error.cause is Cause.SETUP
        assert key in error.detail
    assert hub.downloads == []


async def test_a_folder_is_left_as_it_is_and_converted_again_when_it_changes(toy, empty_store):
    before = files(toy)
    assert (await ask("word " * 100, model=toy, max_tokens=1)).metadata["model"] == str(toy)
    configure(toy, max_position_embeddings=64)
    assert (await refusal("word " * 100, model=toy)).cause is Cause.OVERFLOW
    assert files(toy) == before
    assert files(empty_store).count("decoder.onnx") == 1


async def test_a_reply_ends_where_the_window_does(toy, empty_store):
    configure(toy, max_position_embeddings=64)
    reply = await ask("Hello", model=toy)
    usage = reply.metadata["usage"]
    assert (usage["input_tokens"] + usage["output_tokens"], reply.metadata["finish"]) == (64, "length")


async def test_weights_that_do_not_match_the_config_are_named(toy, empty_store):
    configure(toy, num_hidden_layers=2)
    error = await refusal("Hello", model=toy)
    assert error.cause is Cause.SETUP
    assert "model.safetensors" in error.detail
