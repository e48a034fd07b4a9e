"""Ollama's own API. Unlike its imitation of OpenAI's, it lets a request say how much context it needs."""

import re
from functools import partial
from typing import Annotated

import msgspec
from msgspec import Meta

from agents.components import Address
from agents.connectors.endpoint import Encoder, Endpoint
from agents.connectors.ollama.request import encode
from agents.connectors.ollama.response import OllamaReader
from agents.embedding import Vectors, texts_of
from agents.pipeline import Request, Stream
from agents.registry import connectors
from agents.translation import translatable as _
from agents.updates import Usage


class _Model(msgspec.Struct):
    name: str


class _Listing(msgspec.Struct):
    models: list[_Model] | None


class _Embeddings(msgspec.Struct):
    embeddings: list[list[float]]
    prompt_eval_count: int = 0


@connectors.register("ollama")
class Ollama(Endpoint, frozen=True, kw_only=True):
    """Ollama, on a machine of your own or at ollama.com."""

    reader = OllamaReader
    embeds = True
    image_types = ("image/png", "image/jpeg", "image/webp")
    takes_image_urls = False
    presets = {"Ollama": {"base_url": "http://127.0.0.1:11434"}, "Ollama cloud": {"base_url": "https://ollama.com"}}

    base_url: Annotated[Address, Meta(title=_("Base URL"), description=_("The server's address, without /api or /v1."))]
    context_tokens: Annotated[
        int, Meta(ge=256, description=_("The window of an agent that sets none. A larger one takes more memory."))
    ] = 16_384

    def mended(self, url: str) -> str:
        return re.sub(r"(?<=[^/])/(v1|api(/chat|/generate|/tags)?)$", "", super().mended(url))

    def path(self, model: str) -> str:
        return "api/chat"

    async def encoder(self, request: Request) -> Encoder:
        return partial(encode, self)

    async def embed(self, request: Request) -> Stream:
        body = {"model": request.model, "input": texts_of(request)}
        answer = await self.post("api/embed", msgspec.json.Decoder(_Embeddings), request, body)
        yield Vectors(answer.embeddings)
        yield Usage(answer.prompt_eval_count)

    async def models(self) -> list[str]:
        listing = await self.fetch("api/tags", msgspec.json.Decoder(_Listing))
        return sorted(model.name for model in listing.models or ())
