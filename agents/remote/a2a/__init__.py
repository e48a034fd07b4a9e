"""Agents that speak the Agent2Agent protocol, version 1.0 or 0.3, over JSON-RPC or REST."""

from contextlib import aclosing
from typing import Annotated

from msgspec import Meta
from msgspec.structs import force_setattr

from agents import extras
from agents.addresses import clean_header, clean_key, clean_proxy, clean_url
from agents.components import Address, Proxy, Secret, Silence, TokenHeader
from agents.pipeline import Stream
from agents.registry import connectors
from agents.remote.conversation import Remote, Turn
from agents.translation import translatable as _


@connectors.register("a2a")
class A2A(Remote, frozen=True, kw_only=True):
    """A remote agent that speaks the Agent2Agent protocol."""

    extra = "a2a"
    presets = {"A2A agent": {}}

    base_url: Annotated[Address, Meta(title=_("URL"), description=_("The agent's address, or that of its card."))]
    token: Annotated[Secret, Meta(description=_("If the agent wants one."))] = ""
    header: TokenHeader = "Authorization"
    timeout: Silence = 600.0
    proxy: Proxy = ""

    def __post_init__(self) -> None:
        force_setattr(self, "base_url", clean_url("base_url", self.base_url, "https://host/agent").rstrip("/"))
        force_setattr(self, "token", clean_key("token", self.token).removeprefix("Bearer "))
        force_setattr(self, "header", clean_header("header", self.header))
        force_setattr(self, "proxy", clean_proxy(self.proxy))

    async def prepare(self) -> None:
        await extras.load(self.extra, f"{__name__}.tasks")

    async def about(self) -> str:
        await self.prepare()
        from agents.remote.a2a.client import read_card

        with self.explained():
            card = await read_card(self)
        skills = ", ".join(skill.name for skill in card.skills)
        return f"It works. Its card says: {card.name}. {card.description}" + (f" Skills: {skills}." if skills else "")

    async def converse(self, turn: Turn) -> Stream:
        await self.prepare()
        from agents.remote.a2a.tasks import converse

        async with aclosing(converse(self, turn)) as updates:
            async for update in updates:
                yield update
