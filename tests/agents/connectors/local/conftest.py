import asyncio
import os
import shutil
import signal
from contextlib import suppress

import pytest

from agents.connectors.local import SMALLEST_MODEL, process, store
from tests.agents.connectors.local.hub import Hub
from tests.agents.connectors.local.replies import ask, write_toy_model
from tests.local_models import link_models


@pytest.fixture
def shared_models(tmp_path, monkeypatch):
    monkeypatch.setenv("PARLEY_DATA_DIR", str(tmp_path / "data"))
    link_models(tmp_path / "data")


@pytest.fixture
def empty_store(tmp_path, monkeypatch):
    monkeypatch.setenv("PARLEY_DATA_DIR", str(tmp_path / "data"))
    return tmp_path / "data" / "models"


@pytest.fixture
def own_worker(monkeypatch):
    """The test starts a worker of its own, which sees the test's environment and may be killed."""
    monkeypatch.setattr(process, "_workers", {})
    yield
    for worker in (worker for worker in process._workers.values() if not worker.retired):
        with suppress(ProcessLookupError):
            os.kill(worker.pid, signal.SIGKILL)


@pytest.fixture(scope="session")
def toy_files(tmp_path_factory):
    data = tmp_path_factory.mktemp("data")
    link_models(data)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PARLEY_DATA_DIR", str(data))
        asyncio.run(ask("Hello", max_tokens=1))
    [tokenizer] = (data / "models").glob(f"{store.title(SMALLEST_MODEL)}-*/*/tokenizer.json")
    return write_toy_model(tmp_path_factory.mktemp("toy"), tokenizer)


@pytest.fixture
def toy(toy_files, tmp_path):
    """A folder with a one-layer model of random weights, which converts in a moment."""
    return shutil.copytree(toy_files, tmp_path / "toy")


@pytest.fixture
def hub(toy, empty_store, own_worker, monkeypatch):
    with Hub(toy) as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield hub
