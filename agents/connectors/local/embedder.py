"""Vectors from a sentence-transformer in ONNX form, as the `Xenova` repositories on Hugging Face hold them."""

import threading
from collections.abc import Generator
from functools import lru_cache
from pathlib import Path

import numpy as np
from filelock import FileLock
from tokenizers import Tokenizer

from agents.connectors.local import hub
from agents.connectors.local.job import Embedding
from agents.connectors.local.sessions import session
from agents.embedding import Vectors
from agents.parts import Update
from agents.translation import translatable as _
from agents.updates import Finish, Progress, Usage

TOKENIZER, GRAPH = Path("tokenizer.json"), Path("onnx/model_quantized.onnx")
MAX_TOKENS = 256

_loading = threading.Lock()


class Embedder:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(folder / TOKENIZER).compile()
        self._graph = session(folder / GRAPH)
        self._inputs = [given.name for given in self._graph.get_inputs()]

    def tokens(self, text: str) -> list[int]:
        ids = self._tokenizer.encode(text, encode_special_tokens=True, padding=None, truncation=None).ids
        return [*ids[:-1][: MAX_TOKENS - 1], ids[-1]]

    def vector(self, tokens: list[int]) -> list[float]:
        """One text at a time: padding would cost more than a batch gains, and change a quantised graph's results."""
        ids = np.array([tokens], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = self._graph.run(None, {name: inputs[name] for name in self._inputs})[0]
        return list(states[0].mean(axis=0).tolist())


_embedder = lru_cache(2)(Embedder)


def embed(job: Embedding) -> Generator[Update]:
    if not (folder := Path(job.model)).is_absolute():
        folder = job.store / "embeddings" / job.model.replace("/", "--").lstrip(".")
        yield from _download(job.model, folder)
    with _loading:
        embedder = _embedder(folder)
    texts = [embedder.tokens(text) for text in job.texts]
    yield Vectors(list(map(embedder.vector, texts)))
    yield Usage(sum(map(len, texts)))
    yield Finish("stop", Path(job.model).name)


def _download(model: str, folder: Path) -> Generator[Progress]:
    for file in (TOKENIZER, GRAPH):
        if not (target := folder / file).exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(folder / ".lock"):
                if target.exists():  # Another process held the lock, and has fetched it.
                    continue
                for done, total in hub.download(model, target, file.parent.name):
                    yield Progress(_("Downloading the embedding model"), done / total)
