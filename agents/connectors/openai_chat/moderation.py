"""The moderation endpoint, as OpenAI and Mistral have it."""

from collections.abc import AsyncIterator
from typing import Annotated

import msgspec

from agents.connectors.failures import excerpt
from agents.errors import BackendError, Cause
from agents.pipeline import Request, Stream
from agents.updates import Finish

# A moderation model has a small window, so a long text goes in overlapping pieces.
PIECE, OVERLAP = 8000, 200


class _Result(msgspec.Struct):
    categories: dict[str, bool | None]
    flagged: bool | None = None  # Mistral gives only the categories.


class _Verdict(msgspec.Struct):
    results: Annotated[list[_Result], msgspec.Meta(min_length=1)]


def encode(request: Request) -> bytes:
    text = "\n\n".join([message.text for message in request.messages])
    pieces = [text[start : start + PIECE + OVERLAP] for start in range(0, len(text), PIECE)]
    return msgspec.json.encode({"model": request.model, "input": pieces})


async def decode(body: AsyncIterator[bytes], model: str) -> Stream:
    data = b"".join([chunk async for chunk in body])
    try:
        results = msgspec.json.decode(data, type=_Verdict).results
    except ValueError:
        raise BackendError(Cause.UNREADABLE, excerpt(data.decode(errors="replace"))) from None
    flagged = any(result.flagged or any(result.categories.values()) for result in results)
    yield Finish("filtered" if flagged else "stop", model)
