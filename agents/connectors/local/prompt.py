"""A conversation as the tokens that a model was trained on."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import msgspec
from tokenizers import Tokenizer

from agents.connectors.local.architecture import TOKENIZER, Idefics, read_architecture
from agents.connectors.local.job import Turn
from agents.errors import BackendError, Cause

# SmolLM2 was trained with a system turn in every conversation.
DEFAULT_SYSTEM = Turn("system", ("You are a helpful AI assistant.",))


class Prompt(msgspec.Struct, frozen=True):
    tokens: list[int]
    images: list[bytes]
    """One for each run of image tokens."""

    def continues(self, earlier: Prompt) -> bool:
        return self.images == earlier.images and self.tokens[: len(earlier.tokens)] == earlier.tokens


class Template:
    """A model's chat format. Markers are placed by id and never parsed out of text, so no message can forge one."""

    def __init__(self, folder: Path) -> None:
        self.architecture = read_architecture(folder)
        self.tokenizer = Tokenizer.from_file(folder / TOKENIZER).compile()
        self._start = self._marker("<|im_start|>")
        self.end = self._marker("<end_of_utterance>" if isinstance(self.architecture, Idefics) else "<|im_end|>")

    def render(self, turns: Sequence[Turn]) -> Prompt:
        images = [item for turn in turns for item in turn.content if isinstance(item, bytes)]
        if isinstance(self.architecture, Idefics):
            pieces = self._utterances(turns, self.architecture)
        elif images:
            raise BackendError(Cause.SETUP, "This model cannot see images. Give its backend a vision model.")
        else:
            pieces = self._chatml(turns)

        tokens: list[int] = []
        for kind, run in groupby(pieces, type):
            if kind is str:
                tokens += self._encode("".join(map(str, run)))
            else:
                tokens += map(int, run)
        return Prompt(tokens, images)

    def _chatml(self, turns: Sequence[Turn]) -> Iterator[str | int]:
        if not any(turn.role == "system" for turn in turns):
            turns = [DEFAULT_SYSTEM, *turns]
        for turn in turns:
            yield from (self._start, f"{turn.role}\n", _text(turn), self.end, "\n")
        yield from (self._start, "assistant\n")

    def _utterances(self, turns: Sequence[Turn], model: Idefics) -> Iterator[str | int]:
        edge = self._marker("<fake_token_around_image>")
        image = [edge, self._marker("<global-img>"), *[model.image_token_id] * model.tokens_per_image, edge]
        yield self._start
        for turn in turns:
            # The model answers best when a question follows its images, whichever the person put first.
            shown = image * sum(isinstance(item, bytes) for item in turn.content)
            yield f"{turn.role.capitalize()}:"
            yield from shown or " "
            yield from (_text(turn), self.end, "\n")
        yield "Assistant:"

    def _encode(self, text: str) -> list[int]:
        without_surrogates = text.encode(errors="replace").decode()
        return self.tokenizer.encode(without_surrogates, add_special_tokens=False, encode_special_tokens=True).ids

    def _marker(self, name: str) -> int:
        if (token := self.tokenizer.token_to_id(name)) is None:
            raise BackendError(Cause.SETUP, f"This model's chat format is not supported: it has no {name} token.")
        return token


def _text(turn: Turn) -> str:
    return "\n\n".join(item for item in turn.content if isinstance(item, str))
