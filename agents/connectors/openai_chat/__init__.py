"""The Chat Completions API: OpenAI's, and that of every server which imitates it."""

import asyncio
from contextlib import aclosing
from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import force_setattr

from agents.addresses import clean_key, clean_url
from agents.components import Address, Connector, Secret
from agents.connectors.openai_chat import client, moderation
from agents.connectors.openai_chat.listing import model_names
from agents.connectors.openai_chat.request import encode
from agents.connectors.openai_chat.response import decode
from agents.pipeline import Request, Stream
from agents.registry import connectors

_MANY_MESSAGES = 500  # Encoding more than this, or any image, would stall the event loop.


@connectors.register("openai-chat")
class OpenAIChat(Connector, frozen=True, kw_only=True):
    """OpenAI, or any server that speaks its Chat Completions API."""

    moderates = True
    presets = {
        "OpenAI": {"base_url": "https://api.openai.com/v1", "token_limit_field": "max_completion_tokens"},
        "OpenRouter": {"base_url": "https://openrouter.ai/api/v1"},
        "DeepSeek": {"base_url": "https://api.deepseek.com/v1"},
        "Groq": {"base_url": "https://api.groq.com/openai/v1"},
        "Mistral": {"base_url": "https://api.mistral.ai/v1", "call_ids": "nine characters"},
        "Ollama": {"base_url": "http://127.0.0.1:11434/v1"},
        "LM Studio": {"base_url": "http://127.0.0.1:1234/v1"},
        "llama.cpp": {"base_url": "http://127.0.0.1:8080/v1"},
    }

    base_url: Annotated[Address, Meta(title="Base URL", description="The API's address. It usually ends in /v1.")]
    api_key: Annotated[Secret, Meta(title="API key", description="A server of your own may need none.")] = ""
    token_limit_field: Annotated[
        Literal["max_tokens", "max_completion_tokens"],
        Meta(description="OpenAI's reasoning models refuse max_tokens; Ollama ignores max_completion_tokens."),
    ] = "max_tokens"
    call_ids: Annotated[
        Literal["any", "nine characters"],
        Meta(title="Tool call ids", description="Mistral takes only ids of nine letters and digits."),
    ] = "any"
    timeout: Annotated[float, Meta(ge=1, le=3600, description="Seconds that the backend may stay silent.")] = 600.0
    proxy: Annotated[Address, Meta(description="An HTTP proxy to go through. The environment's is ignored.")] = ""

    def __post_init__(self) -> None:
        # People paste the whole endpoint from a vendor's example, and stray spaces with it.
        base_url = self.base_url.strip().rstrip("/").removesuffix("/chat/completions").removesuffix("/models")
        force_setattr(self, "base_url", clean_url("base_url", base_url, "https://host/v1"))
        force_setattr(self, "proxy", self.proxy and clean_url("proxy", self.proxy, "http://host:3128"))
        force_setattr(self, "api_key", clean_key("api_key", self.api_key))

    async def prepare(self) -> None:
        await client.connect(self)

    async def models(self) -> list[str]:
        async with client.call(self, "models") as body:
            return model_names(b"".join([chunk async for chunk in body]))

    async def __call__(self, request: Request) -> Stream:
        if len(request.messages) > _MANY_MESSAGES or any(message.images for message in request.messages):
            payload = await asyncio.to_thread(self._encode, request)
        else:
            payload = self._encode(request)
        path, read = (
            ("moderations", moderation.decode) if request.purpose == "moderation" else ("chat/completions", decode)
        )
        async with client.call(self, path, payload) as body, aclosing(read(body, request.model)) as updates:
            async for update in updates:
                yield update

    def _encode(self, request: Request) -> bytes:
        payload = moderation.encode(request) if request.purpose == "moderation" else encode(request, self)
        if request.step:
            request.step.note_sent(payload)
        return payload
