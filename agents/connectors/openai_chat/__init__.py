"""The Chat Completions API: OpenAI's, and that of every server which imitates it."""

from functools import partial
from typing import Annotated, Literal

from msgspec import Meta

from agents.connectors.bodies import FORCED_CALL
from agents.connectors.endpoint import REPLAY, Encoder
from agents.connectors.openai_chat.request import BARE_TURNS, OLD_LIMIT, USAGE, encode
from agents.connectors.openai_chat.response import ChatReader
from agents.connectors.openai_style import OpenAIStyle
from agents.pipeline import Request
from agents.registry import connectors
from agents.translation import translatable as _

TokenLimitField = Annotated[
    Literal["max_tokens", "max_completion_tokens"],
    Meta(description=_("OpenAI's reasoning models refuse max_tokens; Ollama and Mistral do not know the other.")),
]


@connectors.register("openai-chat")
class OpenAIChat(OpenAIStyle, frozen=True, kw_only=True):
    """Any server that speaks OpenAI's Chat Completions API."""

    reader = ChatReader
    extras = {
        FORCED_CALL: "tool_choice",
        USAGE: "stream_options|include_usage",
        OLD_LIMIT: r"max_completion_tokens\W* instead",
        BARE_TURNS: "reasoning_content.*(passed back|missing)|missing.*reasoning_content",
        REPLAY: "signature|reasoning_(details|content)",
    }
    presets = {
        "Cerebras": {"base_url": "https://api.cerebras.ai/v1", "token_limit_field": "max_completion_tokens"},
        "DeepSeek": {"base_url": "https://api.deepseek.com/v1"},
        "Fireworks": {"base_url": "https://api.fireworks.ai/inference/v1"},
        "Groq": {"base_url": "https://api.groq.com/openai/v1"},
        "Hugging Face": {"base_url": "https://router.huggingface.co/v1"},
        "LiteLLM": {"base_url": "http://127.0.0.1:4000/v1"},
        "llama.cpp": {"base_url": "http://127.0.0.1:8080/v1"},
        "LM Studio": {"base_url": "http://127.0.0.1:1234/v1"},
        "Mistral": {"base_url": "https://api.mistral.ai/v1", "call_ids": "nine characters"},
        "OpenRouter": {"base_url": "https://openrouter.ai/api/v1"},
        "Together": {"base_url": "https://api.together.xyz/v1"},
        "vLLM": {"base_url": "http://127.0.0.1:8001/v1"},  # Its own default port is Parley's.
        "xAI": {"base_url": "https://api.x.ai/v1"},
    }

    token_limit_field: TokenLimitField = "max_tokens"
    call_ids: Annotated[
        Literal["any", "nine characters"],
        Meta(title=_("Tool call ids"), description=_("Mistral takes only ids of nine letters and digits.")),
    ] = "any"

    def path(self, model: str) -> str:
        return "chat/completions"

    async def encoder(self, request: Request) -> Encoder:
        return partial(encode, self)
