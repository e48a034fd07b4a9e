"""Sizes in tokens. No backend's tokenizer is at hand, so these err on the high side for English, code and CJK alike."""

from collections.abc import Sequence

import msgspec

from agents.messages import Message
from agents.parts import Data, File, Image, Text, ToolCall, ToolResult
from agents.perspective import audible
from agents.pipeline import Request

BYTES_PER_TOKEN = 3
TOKENS_PER_IMAGE = 1500
TOKENS_PER_MESSAGE = 4
TOKENS_PER_CALL = 12


def of_text(text: str) -> int:
    return len(text.encode()) // BYTES_PER_TOKEN


def as_characters(count: int, text: str) -> int:
    """How many characters of a text like this make that many tokens."""
    return len(text) * count // (of_text(text) or 1)


def of_message(message: Message, reader: Request) -> int:
    per_image = TOKENS_PER_IMAGE if reader.vision else 0
    tokens = TOKENS_PER_MESSAGE
    for part in message.parts:
        if isinstance(part, Text | Data | File):
            tokens += of_text(part.text)
        elif isinstance(part, Image):
            tokens += per_image
        elif isinstance(part, ToolCall) and message.name == reader.agent:
            tokens += TOKENS_PER_CALL + of_text(part.name + part.arguments)
        elif isinstance(part, ToolResult) and message.name == reader.agent:
            tokens += of_text(part.text) + per_image * len(part.images)
    return tokens


def of_each(messages: Sequence[Message], reader: Request) -> list[int]:
    heard = set(map(id, audible(messages)))
    return [of_message(message, reader) if id(message) in heard else 0 for message in messages]


def of_request(request: Request) -> int:
    tools = [(tool.name, tool.description, tool.schema) for tool in request.tools]
    tokens = of_text(request.instructions) + len(msgspec.json.encode(tools)) // BYTES_PER_TOKEN
    return tokens + sum(of_each(request.messages, request)) + of_message(request.reply, request)


def for_prompt(window: int, request: Request) -> int:
    """What a window has left once room is kept for the reply."""
    return window - (request.options.max_tokens or min(window // 4, 4096))


def share(request: Request, most: int, fraction: float) -> int:
    """How much a provider may add: what it wants, but no more than this much of the window."""
    return min(most, int(request.context_tokens * fraction)) if request.context_tokens else most
