"""Google's Gemini API, through `generateContent`, which stores nothing."""

import re
from collections.abc import Set
from contextlib import aclosing
from typing import Annotated
from urllib.parse import quote

import msgspec
from msgspec import Meta

from agents import tokens
from agents.addresses import token_header
from agents.components import Address
from agents.connectors.endpoint import REPLAY, Encoder, Endpoint
from agents.connectors.gemini.request import THOUGHTS, UNSIGNED_TEXT, encode
from agents.connectors.gemini.response import GeminiReader
from agents.embedding import Vectors, texts_of
from agents.errors import BackendError, Cause
from agents.pipeline import Request, Stream
from agents.registry import connectors
from agents.translation import translatable as _

_QUOTA = re.compile(r"metric: (\S+), limit: (\d{1,12})")


class _Model(msgspec.Struct, rename="camel"):
    name: str
    supported_generation_methods: list[str] = msgspec.field(default_factory=lambda: ["generateContent"])


class _Listing(msgspec.Struct):
    models: list[_Model]


class _Embedding(msgspec.Struct):
    values: list[float]


class _Embeddings(msgspec.Struct):
    embeddings: list[_Embedding]


@connectors.register("gemini")
class Gemini(Endpoint, frozen=True, kw_only=True):
    """Google's Gemini API, with a key from AI Studio."""

    reader = GeminiReader
    embeds = True
    image_types = ("image/png", "image/jpeg", "image/webp", "image/heic", "image/heif")
    takes_image_urls = False
    extras = {
        UNSIGNED_TEXT: "text part is missing a thought.?signature",
        REPLAY: "thought.?signature",
        THOUGHTS: "thinking.*not (supported|enabled)|include_?thoughts",
    }
    presets = {"Gemini": {"base_url": "https://generativelanguage.googleapis.com/v1beta"}}

    base_url: Annotated[
        Address, Meta(title=_("Base URL"), description=_("The API's address. Only /v1beta has the -latest aliases."))
    ]

    def mended(self, url: str) -> str:
        """With the API's version at its end."""
        url = re.sub(r"(?<=[^/])(/(openai|models)(/.*)?)?/*$", "", url, count=1)
        return url if re.search(r"/v1\w*$", url) else f"{url}/v1beta"

    def headers(self, without: Set[str]) -> dict[str, str]:
        return token_header("x-goog-api-key", self.api_key)

    def path(self, model: str) -> str:
        return f"{_resource(model)}:streamGenerateContent?alt=sse"

    async def encoder(self, request: Request) -> Encoder:
        return encode

    async def embed(self, request: Request) -> Stream:
        model = _resource(request.model)
        body = {"requests": [{"model": model, "content": {"parts": [{"text": text}]}} for text in texts_of(request)]}
        answer = await self.post(f"{model}:batchEmbedContents", msgspec.json.Decoder(_Embeddings), request, body)
        yield Vectors([embedding.values for embedding in answer.embeddings])

    async def models(self) -> list[str]:
        listing = await self.fetch("models?pageSize=1000", msgspec.json.Decoder(_Listing))
        chatting = (model for model in listing.models if "generateContent" in model.supported_generation_methods)
        return sorted(model.name.removeprefix("models/") for model in chatting)

    async def __call__(self, request: Request) -> Stream:
        """Some of Gemini's rate limits are such that no waiting helps."""
        try:
            async with aclosing(super().__call__(request)) as updates:
                async for update in updates:
                    yield update
        except BackendError as error:
            for metric, limit in _QUOTA.findall(error.detail) if error.cause == Cause.RATE_LIMIT else ():
                if not int(limit):
                    raise BackendError(Cause.QUOTA, error.detail) from None
                if metric.endswith("input_token_count") and tokens.of_request(request) > int(limit):
                    raise BackendError(Cause.OVERFLOW, error.detail) from None
            raise


def _resource(model: str) -> str:
    return f"models/{quote(model.removeprefix('models/'), safe='')}"
