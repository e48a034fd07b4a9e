"""What OpenAI's two APIs, and the servers that imitate them, share: the list of models, moderation and embeddings."""

from typing import Annotated

import msgspec

from agents.connectors.endpoint import Endpoint
from agents.embedding import Vectors, texts_of
from agents.errors import BackendError, Cause
from agents.pipeline import Request, Stream
from agents.updates import Finish, Usage

# A moderation model has a small window, so a long text goes in overlapping pieces.
PIECE, OVERLAP = 8000, 200


class _Model(msgspec.Struct):
    id: str


class _Listing(msgspec.Struct):
    data: list[_Model] | None


class _Result(msgspec.Struct):
    categories: dict[str, bool | None]
    flagged: bool | None = None  # Mistral gives only the categories.


class _Verdict(msgspec.Struct):
    results: Annotated[list[_Result], msgspec.Meta(min_length=1)]


class _Embedding(msgspec.Struct):
    embedding: list[float]
    index: int = 0


class _Tokens(msgspec.Struct):
    prompt_tokens: int | None = None


class _Embeddings(msgspec.Struct):
    data: list[_Embedding]
    usage: _Tokens | None = None


_embeddings = msgspec.json.Decoder(_Embeddings)
_listings: msgspec.json.Decoder[_Listing | list[_Model]] = msgspec.json.Decoder(_Listing | list[_Model])
_verdicts = msgspec.json.Decoder(_Verdict)


async def model_ids(endpoint: Endpoint, path: str) -> list[str]:
    listing = await endpoint.fetch(path, _listings)
    return sorted({model.id for model in (listing.data or () if isinstance(listing, _Listing) else listing)})


class OpenAIStyle(Endpoint, frozen=True, kw_only=True):
    moderates = embeds = True

    async def models(self) -> list[str]:
        return await model_ids(self, "models")

    def explained(self, error: BackendError) -> BackendError:
        if error.cause in (Cause.NOT_FOUND, Cause.UNREADABLE) and "/v1" not in self.base_url:
            return BackendError(error.cause, f"{error.detail} (The base URL may lack /v1: try {self.base_url}/v1)")
        return error

    def __call__(self, request: Request) -> Stream:
        return self._moderate(request) if request.purpose == "moderation" else super().__call__(request)

    async def embed(self, request: Request) -> Stream:
        answer = await self.post(
            "embeddings", _embeddings, request, {"model": request.model, "input": texts_of(request)}
        )
        yield Vectors([item.embedding for item in sorted(answer.data, key=lambda item: item.index)])
        if answer.usage and answer.usage.prompt_tokens:
            yield Usage(answer.usage.prompt_tokens)

    async def _moderate(self, request: Request) -> Stream:
        text = "\n\n".join([message.text for message in request.messages])
        pieces = [text[start : start + PIECE + OVERLAP] for start in range(0, len(text), PIECE)]
        results = (
            await self.post("moderations", _verdicts, request, {"model": request.model, "input": pieces})
        ).results
        flagged = any(result.flagged or any(result.categories.values()) for result in results)
        yield Finish("filtered" if flagged else "stop", request.model)
