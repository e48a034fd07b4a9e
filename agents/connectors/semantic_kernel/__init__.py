"""Microsoft's Semantic Kernel. The other modules import it, and all that they do runs on the kernels' own thread."""

from collections.abc import Callable, Sequence
from contextlib import aclosing
from functools import cache, partial
from importlib.metadata import EntryPoint
from typing import TYPE_CHECKING, Annotated, Any, Literal

from msgspec import Meta
from msgspec.structs import force_setattr

from agents import extras
from agents.components import Address, Connector, Proxy, Silence, Toolbox
from agents.connectors import azure
from agents.connectors.endpoint import ApiKey
from agents.connectors.openai_chat import OpenAIChat, TokenLimitField
from agents.connectors.semantic_kernel import thread
from agents.errors import BackendError
from agents.parts import Native
from agents.pipeline import Request, Stream
from agents.registry import connectors, installed
from agents.tool import Tool
from agents.translation import translatable as _
from agents.updates import Notice

if TYPE_CHECKING:
    from semantic_kernel.contents import ChatMessageContent

NAME = "semantic-kernel"


@cache
def kernels() -> dict[str, Callable[[], Any]]:
    """The functions that make a `Kernel`, by name. A package adds to them as an entry point, and code directly."""
    return {entry.name: partial(_make, entry) for entry in installed().select(group="parley.kernels")}


def _make(entry: EntryPoint) -> Any:
    return entry.load()()


def native(content: ChatMessageContent) -> Native:
    """A part that reaches the kernel's service as this very message."""
    from agents.connectors.semantic_kernel.contents import dumped

    return Native(NAME, dumped(content))


@connectors.register(NAME)
class SemanticKernel(Connector, frozen=True, kw_only=True):
    """A kernel that a package has registered, or a new one on OpenAI or Azure. It needs the semantic-kernel extra."""

    extra = NAME
    presets = {
        "Semantic Kernel": {"base_url": "https://api.openai.com/v1", "token_limit_field": "max_completion_tokens"}
    }

    kernel: Annotated[
        str,
        Meta(
            description=_("A registered kernel. With one, leave out the address and key."), extra={"choices": kernels}
        ),
    ] = ""
    service: Annotated[Literal["openai", "azure"], Meta(description=_("What a new kernel is built on."))] = "openai"
    base_url: Annotated[Address, Meta(title=_("Base URL"), description=_("That service's address."))] = ""
    api_key: ApiKey = ""
    token_limit_field: TokenLimitField = "max_tokens"
    stream: Annotated[bool, Meta(description=_("Turn it off for a service that cannot stream."))] = True
    timeout: Silence = 600.0
    proxy: Proxy = ""

    def __post_init__(self) -> None:
        if self.kernel and self.kernel not in kernels():
            raise ValueError(f"kernel is not registered. There is: {', '.join(kernels()) or 'none'}.")
        if self.kernel and (self.base_url or self.api_key):
            raise ValueError("base_url and the key are for a new kernel. A registered one brings its own service.")
        if not self.kernel:
            url = azure.resource_url(self.base_url) if self.service == "azure" else self.endpoint.base_url
            force_setattr(self, "base_url", url)
            force_setattr(self, "api_key", self.endpoint.api_key)
            force_setattr(self, "proxy", self.endpoint.proxy)

    @property
    def endpoint(self) -> OpenAIChat:
        """The service of a new kernel."""
        url = f"{self.base_url}/openai/v1" if self.service == "azure" else self.base_url
        return OpenAIChat(base_url=url, api_key=self.api_key, proxy=self.proxy)

    @property
    def toolboxes(self) -> Sequence[Toolbox]:
        return [_Plugins(kernel=self.kernel)] if self.kernel else []

    async def prepare(self) -> None:
        await extras.load(self.extra, f"{__name__}.calls")

    async def models(self) -> list[str]:
        await self.prepare()
        from agents.connectors.semantic_kernel.services import service_ids

        return await (thread.run(service_ids(self.kernel)) if self.kernel else self.endpoint.models())

    async def __call__(self, request: Request) -> Stream:
        await self.prepare()
        from agents.connectors.semantic_kernel.calls import complete

        async with aclosing(thread.stream(complete(self, request))) as updates:
            async for update in updates:
                yield update


class _Plugins(Toolbox, frozen=True, kw_only=True):
    """A kernel's functions as tools. So the tool loop stores, limits and shows their calls like any others."""

    kernel: str

    async def tools(self) -> Sequence[Tool | Notice]:
        try:
            await extras.load(NAME, f"{__name__}.plugins")
            from agents.connectors.semantic_kernel.plugins import tools_of

            return await thread.run(tools_of(self.kernel))
        except BackendError:  # The model call says why, and a fallback can take over from that.
            return []
