"""OpenAI's Responses API, with nothing stored on the service."""

from functools import partial
from typing import Annotated

from msgspec import Meta

from agents.connectors.bodies import FORCED_CALL
from agents.connectors.endpoint import REPLAY, Encoder
from agents.connectors.openai_responses.request import ENCRYPTED, SUMMARY, encode
from agents.connectors.openai_responses.response import ResponsesReader
from agents.connectors.openai_style import OpenAIStyle
from agents.pipeline import Request
from agents.registry import connectors
from agents.translation import translatable as _

Draws = Annotated[
    bool,
    Meta(title=_("Can draw images"), description=_("Offers the model OpenAI's image tool, which is charged apart.")),
]


@connectors.register("openai-responses")
class OpenAIResponses(OpenAIStyle, frozen=True, kw_only=True):
    """OpenAI, or any server that speaks its Responses API."""

    reader = ResponsesReader
    extras = {
        FORCED_CALL: "tool_choice",
        ENCRYPTED: r"encrypted content is not supported|reasoning\.encrypted_content|\binclude\b",
        SUMMARY: r"reasoning[. ]summar|parameter: 'reasoning'|does not support thinking",
        REPLAY: r"encrypted.content|\brs_|type 'reasoning'|\bphase\b",
    }
    presets = {"OpenAI": {"base_url": "https://api.openai.com/v1"}}

    draws: Draws = False

    def path(self, model: str) -> str:
        return "responses"

    async def encoder(self, request: Request) -> Encoder:
        return partial(encode, self)
