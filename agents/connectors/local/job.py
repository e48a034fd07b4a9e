"""What the server asks of the worker: which model answers, and what it gets to read and see."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, Self

import msgspec

from agents.embedding import texts_of
from agents.errors import BackendError, Cause
from agents.messages import Message, Role
from agents.parts import Image, Text, Thought, ToolCall, ToolResult
from agents.pipeline import Options, Request
from agents.storage import data_dir

# The vision model is poor at text, so an image holds its attention only for its own turn and two follow-ups.
TURNS_IN_SIGHT = 3

# Far past any small model's window, so this much is refused without a download or a tokenizer.
MAX_CHARACTERS = 500_000


class Turn(msgspec.Struct, frozen=True):
    role: Role
    content: tuple[str | bytes, ...]
    """Texts and encoded images, in order."""


class Job(msgspec.Struct, frozen=True):
    model: str
    turns: tuple[Turn, ...]
    options: Options
    store: Path

    trade: ClassVar[str] = "replies"

    @classmethod
    def for_request(cls, request: Request, vision_model: str) -> Self:
        if request.tools:
            raise BackendError(Cause.UNSUPPORTED, "The built-in model takes text and images, and cannot use tools.")
        in_sight = _from_latest_image(request.messages)
        turns = [_turn(message, seen=bool(in_sight)) for message in in_sight or request.messages]
        if request.instructions:
            turns.insert(0, Turn("system", (request.instructions,)))

        characters = sum(len(item) for turn in turns for item in turn.content if isinstance(item, str))
        if characters > MAX_CHARACTERS:
            raise BackendError(Cause.OVERFLOW, f"The prompt has {characters:,} characters.")
        model = vision_model if vision_model and in_sight else request.model
        return cls(model, tuple(turns), request.options, data_dir() / "models")

    def shown(self) -> bytes:
        """As JSON for a person to read, with the images counted."""
        turns = [
            {"role": turn.role, "content": [c if isinstance(c, str) else f"[{len(c):,} bytes]" for c in turn.content]}
            for turn in self.turns
        ]
        return msgspec.json.encode({"model": self.model, "turns": turns, "options": self.options})


class Embedding(msgspec.Struct, frozen=True):
    model: str
    texts: list[str]
    store: Path
    trade: str
    """Each trade has a process of its own, so that a question does not wait for the built-in chat model."""

    @classmethod
    def for_request(cls, request: Request) -> Self:
        """An agent's reply is waiting for what it asks, so that has a higher priority than indexing."""
        return cls(
            request.model, texts_of(request), data_dir() / "models", "questions" if request.agent else "passages"
        )

    def shown(self) -> bytes:
        return msgspec.json.encode({"model": self.model, "texts": self.texts})


class Failure(msgspec.Struct, frozen=True):
    """A `BackendError` on its way from the worker to the server."""

    cause: Cause
    detail: str


def _from_latest_image(messages: Sequence[Message]) -> list[Message]:
    """What the vision model reads, if a recent message has images. Given earlier turns, it answers those instead."""
    asked = [index for index, message in enumerate(messages) if message.role == "user"]
    for start in reversed(asked[-TURNS_IN_SIGHT:]):
        if messages[start].images:
            return [message for index, message in enumerate(messages) if index >= start or message.role == "system"]
    return []


def _turn(message: Message, *, seen: bool) -> Turn:
    content: list[str | bytes] = []
    for part in message.parts:
        match part:
            case Text(text) | ToolResult(text=text):
                content.append(text)
            case ToolCall(name=name, arguments=arguments):  # From before the agent's backend was changed.
                content.append(f"[A call to {name}: {arguments}]")
            case Image(name=name) if not seen:
                content.append(f"[An image: {name or 'unnamed'}]")
            case Image(data=b""):
                raise BackendError(Cause.REJECTED, "The built-in model fetches no image from a URL. Attach the file.")
            case Image(data=data):
                content.append(data)
            case _ if not isinstance(part, Thought):
                problem = f"The built-in model takes text and images, not {type(part).__name__}."
                raise BackendError(Cause.UNSUPPORTED, problem)
    return Turn("user" if message.role == "tool" else message.role, tuple(content))
