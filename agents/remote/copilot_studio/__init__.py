"""Agents that were built in Microsoft Copilot Studio."""

import re
from contextlib import aclosing
from typing import Annotated
from urllib.parse import urlsplit

from msgspec import Meta
from msgspec.structs import force_setattr

from agents import entra, extras
from agents.addresses import clean_proxy, clean_url
from agents.components import Address, Proxy, Secret, Silence
from agents.errors import BackendError, Cause
from agents.pipeline import Stream
from agents.registry import connectors
from agents.remote.conversation import Remote, Turn
from agents.translation import translatable as _


@connectors.register("copilot-studio")
class CopilotStudio(Remote, frozen=True, kw_only=True):
    """A remote agent in Microsoft Copilot Studio. Each person signs in to it with their own Microsoft account."""

    extra = "copilot-studio"
    presets = {"Copilot Studio agent": {}}

    base_url: Annotated[
        Address, Meta(title=_("Connection string"), description=_("In Copilot Studio, under Channels and Native app."))
    ]
    tenant_id: entra.TenantId
    client_id: entra.ClientId
    client_secret: Annotated[
        Secret, Meta(description=_("With one, nobody signs in. Microsoft allows that only for some anonymous agents."))
    ] = ""
    authority: entra.Authority = entra.AUTHORITY
    timeout: Silence = 600.0
    proxy: Proxy = ""

    def __post_init__(self) -> None:
        url = re.sub(r"(/conversations)?/*(\?.*)?$", "", self.base_url.strip(), count=1)
        force_setattr(self, "base_url", clean_url("base_url", url, "https://….powerplatform.com/copilotstudio/…"))
        force_setattr(self, "proxy", clean_proxy(self.proxy))
        self._app.check()

    async def prepare(self) -> None:
        await extras.load(self.extra, f"{__name__}.activities")
        await entra.prepare()

    async def about(self) -> str:
        await self.prepare()
        await (self._app.own_token if self.client_secret else self._app.try_sign_in)(self._scope)
        return "Entra ID accepts the app registration. Only a chat can show whether the agent answers."

    async def converse(self, turn: Turn) -> Stream:
        await self.prepare()
        from agents.remote.copilot_studio.activities import converse

        if self.client_secret:
            token = await self._app.own_token(self._scope)
        else:
            token = await self._app.token_for(turn.request, self._scope, self.base_url)
        try:
            async with aclosing(converse(self, token, turn)) as updates:
                async for update in updates:
                    yield update
        except BackendError as error:
            if error.cause == Cause.AUTH and not self.client_secret:
                turn.is_sent = False
                await self._app.token_for(turn.request, self._scope, self.base_url, error.detail)
            raise

    @property
    def _app(self) -> entra.App:
        return entra.App(self.authority, self.tenant_id, self.client_id, self.client_secret, self.proxy)

    @property
    def _scope(self) -> str:
        """Each of Microsoft's clouds has its own, which an environment's address ends in."""
        cloud = (urlsplit(self.base_url).hostname or "").partition(".environment.")[2]
        return f"https://{cloud or 'api.powerplatform.com'}/.default"
