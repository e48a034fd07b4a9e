"""A request as the body of a Chat Completions call."""

from typing import Any

import msgspec

from agents.messages import Message
from agents.parts import Image, Text, Thought
from agents.pipeline import Request


def encode(request: Request, token_limit_field: str) -> bytes:
    options = request.options
    optional = {
        "temperature": options.temperature,
        token_limit_field: options.max_tokens,
        "reasoning_effort": options.reasoning_effort,
    }
    system = [{"role": "system", "content": request.instructions}] if request.instructions else []
    return msgspec.json.encode(
        {
            "model": request.model,
            "messages": [*system, *({"role": m.role, "content": _content(m)} for m in request.messages)],
            "stream": True,
            "stream_options": {"include_usage": True},
            **{name: value for name, value in optional.items() if value is not None},
        }
    )


def _content(message: Message) -> str | list[dict[str, Any]]:
    """A plain string where that will do, since not every server takes a list. Thoughts have no place in this API."""
    content: list[dict[str, Any]] = []
    plain = True
    for part in message.parts:
        if isinstance(part, Text):
            content.append({"type": "text", "text": part.text})
        elif isinstance(part, Image):
            content.append({"type": "image_url", "image_url": {"url": part.uri}})
            plain = False
        elif not isinstance(part, Thought):
            raise TypeError(f"openai-chat carries text and images, not {type(part).__name__}.")
    return message.text if plain else content
