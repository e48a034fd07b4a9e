"""A converted model at work. Only the reply whose turn it is may use it."""

from collections.abc import Generator, Sequence
from pathlib import Path

import numpy as np
import onnxruntime

from agents.connectors.local import decoder, encoder
from agents.connectors.local.architecture import Decoder, Idefics, read_architecture
from agents.connectors.local.graph import Floats
from agents.connectors.local.prompt import Prompt
from agents.connectors.local.sessions import session
from agents.translation import translatable as _
from agents.updates import Progress

# Attention needs memory for new tokens times all tokens, so a prompt is read a few at a time.
TOKENS_PER_STEP = 32


class Context:
    """What a model has read for one reply: the tokens, and each layer's keys and values for them."""

    def __init__(self, shape: Decoder, prompt: Prompt, capacity: int) -> None:
        self.prompt = prompt
        self.tokens: list[int] = []
        size = (shape.num_hidden_layers, 2, 1, shape.num_key_value_heads, capacity, shape.head_size)
        self.cache = np.zeros(size, np.float32)

    def resume(self, earlier: Context) -> None:
        """Take over what an earlier context has read of this prompt, short of the last token: that gives the logits."""
        for ours, theirs in zip(self.prompt.tokens[:-1], earlier.tokens, strict=False):
            if ours != theirs:
                break
            self.tokens.append(ours)
        self.cache[..., : len(self.tokens), :] = earlier.cache[..., : len(self.tokens), :]


class Model:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._architecture = read_architecture(folder)
        self._embeddings = np.load(folder / decoder.EMBEDDINGS, mmap_mode="r")
        self._decoder = session(folder / decoder.GRAPH)
        self._remembered: Context | None = None

    def begin(self, prompt: Prompt, room: int) -> Context:
        context = Context(self._architecture.decoder, prompt, len(prompt.tokens) + room)
        # All of the earlier prompt must match. Otherwise speed would betray, word by word, what someone else asked.
        if self._remembered and prompt.continues(self._remembered.prompt):
            context.resume(self._remembered)
        return context

    def remember(self, context: Context) -> None:
        """Keep this context, so that the conversation's next turn need not read it all again."""
        self._remembered = context

    def read(self, context: Context) -> Generator[Progress, None, Floats]:
        """Read the rest of the context's prompt, and return the logits of the reply's first token."""
        tokens = context.prompt.tokens[len(context.tokens) :]
        embeddings = self._embeddings[tokens].astype(np.float32)
        # A context that was resumed has seen all of its images already.
        if isinstance(model := self._architecture, Idefics) and not context.tokens:
            slots = np.flatnonzero(np.equal(tokens, model.image_token_id)).reshape(-1, model.tokens_per_image)
            for rows, image in zip(slots, context.prompt.images, strict=True):
                embeddings[rows] = yield from self._look(model, image)
        for start in range(0, len(tokens), TOKENS_PER_STEP):
            yield Progress(_("Reading the conversation"), start / len(tokens))
            step = slice(start, start + TOKENS_PER_STEP)
            logits = self._advance(context, tokens[step], embeddings[step])
        return logits

    def extend(self, context: Context, token: int) -> Floats:
        """Read one more token, and return the logits of the next."""
        return self._advance(context, [token], self._embeddings[[token]].astype(np.float32))

    def _advance(self, context: Context, tokens: Sequence[int], embeddings: Floats) -> Floats:
        context.tokens += tokens
        binding = self._decoder.io_binding()
        binding.bind_cpu_input("embeddings", embeddings[None])
        binding.bind_cpu_input("last_position", np.array([len(context.tokens) - 1], np.int32))
        binding.bind_cpu_input("length", np.array(len(context.tokens), np.int32))
        binding.bind_output(self._decoder.get_outputs()[-1].name)
        for index, layer in enumerate(context.cache):
            for name, array in zip(("keys", "values"), layer, strict=True):
                # With past and present in one buffer, a step appends to the cache and does not copy it.
                buffer = onnxruntime.OrtValue.ortvalue_from_numpy(array)
                binding.bind_ortvalue_input(f"past.{name}.{index}", buffer)
                binding.bind_ortvalue_output(f"present.{name}.{index}", buffer)
        self._decoder.run_with_iobinding(binding)
        return np.array(binding.get_outputs()[0].numpy().ravel(), np.float32)

    def _look(self, model: Idefics, image: bytes) -> Generator[Progress, None, Floats]:
        x = encoder.pixels(model.encoder, image)
        stages = encoder.stages(model.encoder, self._folder)
        for done, stage in enumerate(stages):
            yield Progress(_("Looking at the image"), done / len(stages))
            # A stage loads much faster than it runs, so none is kept in memory.
            [x] = session(stage).run(None, {"x": x})
        return x
