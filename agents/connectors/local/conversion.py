"""From the files that a model is published in to the files that it runs from."""

import os
import shutil
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from safetensors import SafetensorError

from agents.connectors.local.architecture import CONFIG, TOKENIZER, WEIGHTS, Idefics
from agents.connectors.local.decoder import write_decoder
from agents.connectors.local.encoder import write_encoder
from agents.connectors.local.graph import Checkpoint
from agents.connectors.local.prompt import Template
from agents.errors import BackendError, Cause


def convert(source: Path, target: Path) -> Iterator[float]:
    """Yields the fraction that is done."""
    model = Template(source).architecture
    layers = model.decoder.num_hidden_layers
    try:
        checkpoint = Checkpoint(source / WEIGHTS)
        if isinstance(model, Idefics):
            layers += model.encoder.num_hidden_layers
            decoding = write_decoder(model.decoder, checkpoint, "model.text_model", target)
            steps: Iterator[None] = chain(write_encoder(model, checkpoint, target), decoding)
        else:
            steps = write_decoder(model, checkpoint, "model", target)
        for done, _ in enumerate(steps, 1):
            yield done / layers
    except SafetensorError as error:
        raise BackendError(Cause.SETUP, f"{WEIGHTS} is damaged, or does not match {CONFIG}: {error}") from error

    for name in (CONFIG, TOKENIZER):
        shutil.copyfile(source / name, target / name)
    # The folder is trusted for ever once it is renamed, so its files must survive a power cut by then.
    for path in target.iterdir():
        with path.open("ab") as file:
            os.fsync(file.fileno())
