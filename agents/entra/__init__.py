"""Tokens from Microsoft Entra ID, for an application or for a person. No credential of the machine is ever used."""

import asyncio
import re
from typing import Annotated, NamedTuple

from msgspec import Meta

from agents import extras
from agents.addresses import clean_key, clean_url
from agents.components import Address
from agents.errors import SignInError
from agents.pipeline import Request
from agents.translation import translatable as _

AUTHORITY = "https://login.microsoftonline.com"

TenantId = Annotated[Address, Meta(title=_("Tenant ID"), description=_("For Entra ID: the directory's id or domain."))]
ClientId = Annotated[str, Meta(title=_("Client ID"), description=_("For Entra ID: the id of the app registration."))]
Authority = Annotated[Address, Meta(description=_("Where Entra ID is. Only national clouds have another."))]


class App(NamedTuple):
    authority: str
    tenant_id: str
    client_id: str
    client_secret: str
    proxy: str

    def check(self) -> None:
        for name in ("tenant_id", "client_id"):
            if not re.fullmatch(r"\w[\w.-]*", getattr(self, name)):
                raise ValueError(f"{name} must be given, as the app registration's overview shows it.")
        if not clean_url("authority", self.authority, AUTHORITY).startswith("https://"):
            raise ValueError("authority must begin with https://.")
        clean_key("client_secret", self.client_secret)

    async def own_token(self, scope: str) -> str:
        await prepare()
        from agents.entra import flows

        return await asyncio.to_thread(flows.for_application, self, scope)

    async def token_for(self, request: Request, scope: str, audience: str, refusal: str = "") -> str:
        """That of the person who is asking. Their sign-in holds only for this `audience`, the address that gets it.

        After a `refusal` of their token, they are asked to sign in again, perhaps with another account.
        """
        await prepare()
        from agents.entra import flows

        service = " ".join([self.authority, self.tenant_id, self.client_id, self.proxy, audience])
        before = {} if refusal else await request.grants.get(request.user.id, service)
        token, grant = await asyncio.to_thread(flows.for_person, self, scope, before)
        if grant != before:
            await request.grants.put(request.user.id, service, grant)
        if not token:
            code, link = grant["flow"]["user_code"], grant["flow"]["verification_uri"]
            advice = f"Sign in to Microsoft with the code {code}, and then press Retry."
            raise SignInError(f"The agent refused your account. {advice}" if refusal else advice, link, refusal)
        return token

    async def try_sign_in(self, scope: str) -> None:
        """Raises `BackendError` unless people could sign in."""
        await prepare()
        from agents.entra import flows

        await asyncio.to_thread(flows.for_person, self, scope, {})


async def prepare() -> None:
    await extras.load("entra", f"{__name__}.flows")
