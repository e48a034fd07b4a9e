"""What an admin can configure: connectors, middleware, context providers and tools.

A component's fields are its settings. They alone yield its admin form, its validation and its TOML keys.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Annotated, Any, ClassVar, Literal

import msgspec
import msgspec.inspect

from agents.errors import BackendError, Cause
from agents.messages import Message
from agents.parts import Update
from agents.pipeline import Handler, Request, Stream
from agents.setting import Setting, describe
from agents.tool import TIMEOUT, Tool
from agents.translation import translatable as _
from agents.updates import Notice, fold
from agents.user import User

Secret = Annotated[str, msgspec.Meta(extra={"secret": True})]
"""A setting that is stored encrypted, and never shown again."""

Address = Annotated[str, msgspec.Meta(extra={"address": True})]
"""A setting that says where secrets are sent. Whoever changes it must give them again."""

Command = Annotated[str, msgspec.Meta(extra={"address": True, "file_only": True})]
"""A setting that names a program to run. A file can give it, and nobody on the web."""

Backend = Annotated[Any, msgspec.Meta(extra={"refers": "backend"})]
"""A setting whose value is a `Connector`. An admin picks it from the backends, and a file gives its name."""

McpServer = Annotated[Any, msgspec.Meta(extra={"refers": "server"})]
"""The same for an `agents.mcp.Server`. A component can have one setting of each such kind."""

OtherAgent = Annotated[Any, msgspec.Meta(extra={"refers": "delegate"})]
"""The same for an `Agent` or a `Team`."""

Collection = Annotated[str, msgspec.Meta(extra={"refers": "collection"})]
"""The same for the name of a collection of documents, which the run's `library` knows."""

Lines = tuple[Annotated[str, msgspec.Meta(min_length=1)], ...]
"""A setting that is a list in a file, and has an item on each line in admin."""

TokenHeader = Annotated[
    str, msgspec.Meta(description=_("The header that carries the token. In Authorization, it goes as a bearer token."))
]
Silence = Annotated[float, msgspec.Meta(ge=1, le=3600, description=_("Seconds that the backend may stay silent."))]
Proxy = Annotated[Address, msgspec.Meta(description=_("An HTTP proxy to go through. The environment's is ignored."))]
Approval = Annotated[bool, msgspec.Meta(description=_("The person has to allow each call before it runs."))]


class Component(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    use: ClassVar[str] = ""
    """The name under which it is registered."""

    file_only: ClassVar[bool] = False
    """Its settings name a command to run, which nobody may do from the web."""

    def __post_init__(self) -> None:
        """A subclass that checks its settings calls this first. It raises `ValueError`, beginning with a name."""
        for setting in self.settings():
            if isinstance(setting.type, msgspec.inspect.VarTupleType):  # Python code may well give a list.
                msgspec.structs.force_setattr(self, setting.name, tuple(getattr(self, setting.name)))

    @classmethod
    @cache
    def settings(cls) -> tuple[Setting, ...]:
        info = msgspec.inspect.type_info(cls)
        assert isinstance(info, msgspec.inspect.StructType)
        fields = [field for field in info.fields if field.name != "booked_as"]
        return tuple(sorted(map(describe, fields), key=lambda setting: not setting.required))

    def secret_values(self) -> Iterator[str]:
        for value in (getattr(self, setting.name) for setting in self.settings() if setting.secret):
            yield from value.values() if isinstance(value, dict) else [value]

    def without_secrets(self, text: str) -> str:
        """A server that needs no key is often given a short word, which would match anywhere."""
        for secret in self.secret_values():
            text = text.replace(secret, "[secret]") if len(secret) >= 8 else text
        return text

    def __repr__(self) -> str:
        shown = [f"{s.name}={'…' if s.secret else repr(getattr(self, s.name))}" for s in self.settings()]
        return f"{type(self).__name__}({', '.join(shown)})"


class Connector(Component, frozen=True, kw_only=True):
    """Translates between the framework and one kind of backend. It fails with `BackendError`."""

    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    """Settings for well-known services, by the name that an admin picks."""

    notice: ClassVar[str] = ""
    """What everyone who chats through this connector should be told."""

    moderates: ClassVar[bool] = False
    """It answers a request whose purpose is moderation with a `Finish`: `filtered` if the text is flagged."""

    embeds: ClassVar[bool] = False

    takes_tools: ClassVar[bool] = True

    extra: ClassVar[str] = ""
    """The extra of Parley's that it needs, if any."""

    is_remote: ClassVar[bool] = False
    """It is a whole agent that lives elsewhere, and no model: see `agents.remote`."""

    ignores: ClassVar[frozenset[str]] = frozenset()
    """Settings of an agent that this backend has no use for, such as `temperature`. Admin refuses them."""

    booked_as: str = ""
    """The name under which a run's `meter` counts its calls. It is no setting."""

    def __call__(self, request: Request) -> Stream:
        raise NotImplementedError

    def embed(self, request: Request) -> Stream:
        """Answer with `Vectors`: one for each of the request's texts. See `agents.embedding`."""
        raise BackendError(Cause.UNSUPPORTED, f"A backend of the kind {self.use} gives no embeddings.")

    async def models(self) -> list[str]:
        """The names that the backend accepts as `request.model`."""
        raise NotImplementedError

    def without_secrets(self, text: str) -> str:
        """A short key too, where it stands as a word of its own. This is for errors, which no model reads."""
        for secret in filter(None, self.secret_values()):
            text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "[secret]", text)
        return super().without_secrets(text)

    async def about(self) -> str:
        """For a backend that `ignores` the model: a sentence that shows an admin that it works."""
        raise NotImplementedError

    @property
    def toolboxes(self) -> Sequence[Toolbox]:
        """Tools that come with the backend. Its agents have them besides their own."""
        return ()

    async def prepare(self) -> None:
        """Do ahead of time whatever would slow the first call, without using the network."""


class Layer(Component, frozen=True):
    """Middleware with settings. It wraps the whole run, each model call or each tool call, as `level` says."""

    level: ClassVar[Literal["agent", "chat", "function"]] = "agent"

    wraps_remote: ClassVar[bool] = False
    """It belongs around whatever leaves Parley, so a remote agent takes it even at the chat level."""

    def __call__(self, request: Request, call_next: Handler) -> Stream:
        raise NotImplementedError


class Provider(Component, frozen=True):
    """Adds context to a run: instructions, messages, tools or inner middleware. What it adds is never stored."""

    def reserved_tokens(self, request: Request) -> int:
        """How much of the window the history should leave free for what this adds."""
        return 0

    async def provide(self, request: Request) -> Request:
        return request

    async def observe(self, request: Request, reply: Message) -> None:
        """Called once the reply has succeeded."""

    async def __call__(self, request: Request, call_next: Handler) -> Stream:
        updates: list[Update] = []
        async for update in call_next(await self.provide(request)):
            updates.append(update)
            yield update
        await self.observe(request, fold(request.reply, updates))


class Toolbox(Component, frozen=True, kw_only=True):
    """Tools with settings. It is asked for them at the start of each run."""

    approval: Approval = False
    timeout: Annotated[float, msgspec.Meta(ge=0.1, le=3600, description=_("Seconds that a call may take."))] = TIMEOUT

    async def tools(self) -> Sequence[Tool | Notice]:
        """A notice tells the person of a tool that cannot be had."""
        raise NotImplementedError

    def serves(self, user: User) -> bool:
        """Whether this person's runs get its tools."""
        return True

    def configured(self, tool: Tool) -> Tool:
        return msgspec.structs.replace(tool, approval=self.approval, timeout=self.timeout)

    @staticmethod
    def of(function: Callable[..., Any]) -> type[Toolbox]:
        """The component that offers one typed function."""
        tool = Tool.of(function)

        class Single(Toolbox, frozen=True):
            __doc__ = function.__doc__

            async def tools(self) -> Sequence[Tool]:
                return [self.configured(tool)]

        return Single
