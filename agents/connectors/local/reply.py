"""One reply, from a model that may not be here yet to the last token.

Every stage is a generator that yields often. Each yield is a chance to stop, or to let another reply compute.
"""

import time
from collections.abc import Generator, Iterator
from functools import lru_cache
from pathlib import Path

from agents.connectors.local import store
from agents.connectors.local.job import Job
from agents.connectors.local.line import Line
from agents.connectors.local.model import Model
from agents.connectors.local.prompt import Prompt, Template
from agents.connectors.local.sampling import sample
from agents.errors import BackendError, Cause
from agents.parts import Text, Update
from agents.updates import Finish, Progress, Usage

DEFAULT_MAX_TOKENS = 1024
REPLIES_AT_ONCE = 3
MODELS_IN_MEMORY = 2
TURN_SECONDS = 0.1

# Seats bound the memory, since each reply has an attention cache. The processor bounds the cores in use.
_seats = Line(REPLIES_AT_ONCE)
_processor = Line(1)

_template = lru_cache(MODELS_IN_MEMORY)(Template)
_models: dict[Path, Model] = {}


def reply(job: Job) -> Generator[Update]:
    folder = yield from store.obtain(job.model, job.store)
    template = _template(folder)
    prompt = template.render(job.turns)
    window = template.architecture.decoder.max_position_embeddings
    if (room := window - len(prompt.tokens)) < 1:
        raise BackendError(Cause.OVERFLOW, f"The prompt has {len(prompt.tokens):,} tokens; the window is {window:,}.")

    limit = min(job.options.max_tokens or DEFAULT_MAX_TOKENS, room)
    with _seats.join() as ticket:
        while number := _seats.wait(ticket, timeout=0.5):
            yield Progress(f"Waiting for the built-in model: number {number} in line")
        yield from _in_turns(_generate(job, folder, template, prompt, limit))


def _in_turns(steps: Iterator[Update]) -> Iterator[Update]:
    """Turns are measured in time, because a step of reading a prompt takes much longer than a step of writing."""
    while True:
        with _processor.join() as ticket:
            _processor.wait(ticket)
            until = time.monotonic() + TURN_SECONDS
            for step in steps:
                yield step
                if time.monotonic() > until:
                    break
            else:
                return


def _generate(job: Job, folder: Path, template: Template, prompt: Prompt, limit: int) -> Iterator[Update]:
    model = yield from _load(folder, store.title(job.model))
    context = model.begin(prompt, limit)
    cached = len(context.tokens)
    logits = yield from model.read(context)

    written: list[int] = []
    decoder, begun = template.tokenizer.decode_stream(skip_special_tokens=True), False
    while len(written) < limit and (token := sample(logits, written, job.options.temperature)) != template.end:
        written.append(token)
        piece = decoder.step(token) or ""
        yield Text(piece if begun else piece.lstrip())
        begun = begun or bool(piece.strip())
        logits = model.extend(context, token)

    model.remember(context)
    yield Usage(input_tokens=len(prompt.tokens), output_tokens=len(written), cached_tokens=cached)
    yield Finish("length" if len(written) == limit else "stop", job.model)


def _load(folder: Path, title: str) -> Generator[Progress, None, Model]:
    """The model, from memory if it was among the last used."""
    if folder not in _models:
        yield Progress(f"Loading {title}")
    _models[folder] = model = _models.pop(folder, None) or Model(folder)
    for stale in list(_models)[:-MODELS_IN_MEMORY]:
        del _models[stale]
    return model
