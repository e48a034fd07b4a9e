"""Anthropic's Messages API."""

from collections.abc import Set
from functools import partial
from typing import Annotated, Literal

from msgspec import Meta

from agents.addresses import token_header
from agents.components import Address
from agents.connectors.anthropic.abilities import abilities_of
from agents.connectors.anthropic.request import ADAPTIVE, BINDING, CACHE, DISPLAY, LONG, encode
from agents.connectors.anthropic.response import AnthropicReader
from agents.connectors.endpoint import REPLAY, Encoder, Endpoint
from agents.connectors.openai_style import model_ids
from agents.pipeline import Request
from agents.registry import connectors
from agents.translation import translatable as _

VERSION = "2026-10-21"
BINDING_BETA = "thinking-binding-controls-2026-08-01"


@connectors.register("anthropic")
class Anthropic(Endpoint, frozen=True, kw_only=True):
    """Claude, or any server that speaks Anthropic's Messages API."""

    reader = AnthropicReader
    ignores = frozenset({"temperature"})
    extras = {
        REPLAY: r"signature|`(redacted_)?thinking` block",
        BINDING: r"block_binding|anthropic.beta|beta flag",
        CACHE: "cache_control",
        DISPLAY: r"\.display\b",
        ADAPTIVE: "adaptive|thinking",
        LONG: "max_tokens",
    }
    presets = {"Anthropic": {"base_url": "https://api.anthropic.com"}}

    base_url: Annotated[Address, Meta(title=_("Base URL"), description=_("The API's address, without /v1."))]
    cache: Annotated[
        Literal["5m", "1h", "off"],
        Meta(
            title=_("Prompt cache"),
            description=_("How long a prompt is kept. Writing costs extra, and reading a tenth."),
        ),
    ] = "5m"
    key_header: Annotated[
        Literal["x-api-key", "Authorization"], Meta(description=_("Some gateways want the key as a bearer token."))
    ] = "x-api-key"

    def mended(self, url: str) -> str:
        return super().mended(url).removesuffix("/v1")

    def headers(self, without: Set[str]) -> dict[str, str]:
        key = token_header(self.key_header, self.api_key)
        return {"anthropic-version": VERSION, **key} | ({} if BINDING in without else {"anthropic-beta": BINDING_BETA})

    def path(self, model: str) -> str:
        return "v1/messages"

    async def encoder(self, request: Request) -> Encoder:
        return partial(encode, self, await abilities_of(self, request.model))

    async def models(self) -> list[str]:
        return await model_ids(self, "v1/models?limit=1000")
