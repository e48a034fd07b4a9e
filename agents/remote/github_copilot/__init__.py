"""GitHub Copilot, through its CLI as a child process."""

import shutil
from collections.abc import Mapping
from contextlib import aclosing
from pathlib import Path
from typing import Annotated, Any
from uuid import UUID

from msgspec import Meta
from msgspec.structs import force_setattr

from agents import extras
from agents.addresses import clean_key, clean_proxy, require_one
from agents.components import Address, Command, Proxy, Secret, Silence
from agents.connectors.openai_chat import OpenAIChat
from agents.pipeline import Stream
from agents.registry import connectors
from agents.remote.conversation import Remote, Turn
from agents.storage import data_dir
from agents.translation import translatable as _


def home() -> Path:
    """The CLI's home and working folder."""
    return data_dir() / "copilot"


@connectors.register("github-copilot")
class GitHubCopilot(Remote, frozen=True, kw_only=True):
    """GitHub Copilot as a remote agent, without its shell, file or any other tools. It needs the Copilot CLI."""

    ignores = Remote.ignores - {"model", "reasoning_effort"}
    takes_instructions = True
    extra = "github-copilot"
    presets = {"GitHub Copilot": {}}

    token: Annotated[Secret, Meta(title=_("GitHub token"), description=_("With the permission Copilot Requests."))] = ""
    base_url: Annotated[
        Address,
        Meta(
            title=_("Base URL"),
            description=_("In place of a token: a Chat Completions server. GitHub is then not asked."),
        ),
    ] = ""
    api_key: Annotated[Secret, Meta(title=_("API key"), description=_("That server's, if it needs one."))] = ""
    timeout: Silence = 600.0
    proxy: Proxy = ""
    command: Annotated[Command, Meta(min_length=1, description=_("The CLI, by name or path."))] = "copilot"

    def __post_init__(self) -> None:
        require_one(("token", self.token), ("the base URL of a model server", self.base_url))
        force_setattr(self, "token", clean_key("token", self.token))
        force_setattr(self, "api_key", clean_key("api_key", self.api_key))
        force_setattr(self, "base_url", self.base_url and self._server.base_url)
        force_setattr(self, "proxy", clean_proxy(self.proxy))

    async def prepare(self) -> None:
        await extras.load(self.extra, f"{__name__}.sessions")

    async def models(self) -> list[str]:
        await self.prepare()
        from agents.remote.github_copilot.cli import explained, started

        with self.explained(), explained():
            async with started(self) as client:  # One of its own, since these settings may never be saved.
                if self.base_url:
                    return await self._server.models()
                return sorted(model.id for model in await client.list_models())

    async def converse(self, turn: Turn) -> Stream:
        await self.prepare()
        from agents.remote.github_copilot.sessions import converse

        async with aclosing(converse(self, turn)) as updates:
            async for update in updates:
                yield update

    @classmethod
    def erase(cls, state: Mapping[str, Any]) -> None:
        if session := state.get("session"):
            shutil.rmtree(home() / "session-state" / str(UUID(session)), ignore_errors=True)

    @property
    def _server(self) -> OpenAIChat:
        return OpenAIChat(base_url=self.base_url, api_key=self.api_key, proxy=self.proxy)
