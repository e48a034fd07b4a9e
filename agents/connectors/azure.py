"""Azure OpenAI and Microsoft Foundry. They serve three APIs that have connectors already; this adds the way in."""

import re
from contextlib import aclosing
from typing import Annotated, Any, Literal

from msgspec import Meta
from msgspec.structs import force_setattr

from agents import entra
from agents.addresses import clean_key, clean_proxy, clean_url, require_one
from agents.components import Address, Connector, Proxy, Secret, Silence
from agents.connectors.anthropic import Anthropic
from agents.connectors.endpoint import Endpoint
from agents.connectors.openai_chat import OpenAIChat, TokenLimitField
from agents.connectors.openai_responses import OpenAIResponses
from agents.pipeline import Request, Stream
from agents.registry import connectors
from agents.translation import translatable as _

SCOPE = "https://ai.azure.com/.default"

Api = Literal["responses", "chat", "anthropic"]


def resource_url(url: str) -> str:
    """The portal shows a resource under many addresses, some with a deployment, a project or a version in them."""
    root = re.sub(r"(?<=[^/])(/(openai|anthropic|models|api/projects)(/.*)?)?/*(\?.*)?$", "", url.strip(), count=1)
    return clean_url("base_url", root, "https://NAME.openai.azure.com")


@connectors.register("azure")
class Azure(Connector, frozen=True, kw_only=True):
    """Azure OpenAI or Microsoft Foundry, by key or by Entra ID. An agent's model is the name of a deployment."""

    embeds = True
    presets = {"Azure OpenAI": {}, "Microsoft Foundry": {"api": "chat"}, "Claude on Foundry": {"api": "anthropic"}}

    base_url: Annotated[Address, Meta(title=_("Endpoint"), description=_("Such as https://NAME.openai.azure.com."))]
    api_key: Annotated[Secret, Meta(title=_("API key"), description=_("Leave it out to use Entra ID."))] = ""
    api: Annotated[
        Api,
        Meta(title=_("API"), description=_("responses for OpenAI's models, anthropic for Claude, chat for the rest.")),
    ] = "responses"
    token_limit_field: TokenLimitField = "max_tokens"
    tenant_id: entra.TenantId = ""
    client_id: entra.ClientId = ""
    client_secret: Annotated[Secret, Meta(description=_("The value of one of its secrets, not the id."))] = ""
    authority: entra.Authority = entra.AUTHORITY
    timeout: Silence = 600.0
    proxy: Proxy = ""

    def __post_init__(self) -> None:
        force_setattr(self, "base_url", resource_url(self.base_url))
        force_setattr(self, "api_key", clean_key("api_key", self.api_key))
        force_setattr(self, "proxy", clean_proxy(self.proxy))
        require_one(("api_key", self.api_key), ("a client secret for Entra ID", self.client_secret))
        if self.client_secret:
            self._app.check()

    async def prepare(self) -> None:
        if self.client_secret:
            await entra.prepare()
        await self._endpoint(self.api, "").prepare()

    async def models(self) -> list[str]:
        """The catalogue: Azure does not list deployments here. Most are named after their model."""
        return await self._endpoint("responses", await self._key()).models()

    async def __call__(self, request: Request) -> Stream:
        async with aclosing(self._endpoint(self.api, await self._key())(request)) as updates:
            async for update in updates:
                yield update

    async def embed(self, request: Request) -> Stream:
        async with aclosing(self._endpoint("responses", await self._key()).embed(request)) as updates:
            async for update in updates:
                yield update

    @property
    def _app(self) -> entra.App:
        return entra.App(self.authority, self.tenant_id, self.client_id, self.client_secret, self.proxy)

    async def _key(self) -> str:
        return self.api_key or await self._app.own_token(SCOPE)

    def _endpoint(self, api: Api, key: str) -> Endpoint:
        url = f"{self.base_url}/{'anthropic' if api == 'anthropic' else 'openai/v1'}"
        common: dict[str, Any] = {"base_url": url, "api_key": key, "timeout": self.timeout, "proxy": self.proxy}
        if api == "responses":
            return OpenAIResponses(**common)
        if api == "chat":
            return OpenAIChat(**common, token_limit_field=self.token_limit_field)
        return Anthropic(**common, key_header="x-api-key" if self.api_key else "Authorization")
