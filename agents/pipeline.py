"""The one abstraction: a handler turns a request into a stream of updates, and middleware wraps a handler."""

from collections.abc import AsyncGenerator, Callable, Mapping, Sequence
from functools import partial
from hashlib import blake2b
from typing import TYPE_CHECKING, Any, Literal, Self

import msgspec

from agents.history import History
from agents.library import LIBRARY, Library
from agents.links import GRANTS, LINKS, Grants, Links
from agents.memories import MEMORIES, Memories
from agents.messages import Message
from agents.parts import ToolCall, Update
from agents.user import User

if TYPE_CHECKING:
    from agents.telemetry.spans import Telemetry
    from agents.tool import Tool
    from agents.trace import Step

Stream = AsyncGenerator[Update]
Handler = Callable[["Request"], Stream]
Middleware = Callable[["Request", Handler], Stream]


class Options(msgspec.Struct, frozen=True, kw_only=True):
    """How the model should answer. What is unset is not sent, since some models refuse even a default."""

    temperature: float | None = None
    max_tokens: int | None = None
    reasoning_effort: str | None = None
    schema: dict[str, Any] | None = None
    """A JSON Schema that the backend should hold the reply to."""
    must_call: bool = False
    """The backend should have the model call a tool. Not all can."""


class Request(msgspec.Struct, frozen=True, kw_only=True):
    """The same at every level. A layer passes on a changed copy, so its changes last for that call only."""

    messages: tuple[Message, ...]
    model: str
    connector: Handler | None = None
    vision: bool = False
    context_tokens: int | None = None
    agent: str = "assistant"
    """The name of the agent that is to answer."""
    user: User = User()
    instructions: str = ""
    options: Options = Options()
    output_schema: dict[str, Any] | None = None
    """What the reply's text has to fit, as JSON, whether or not the backend is asked to see to it."""
    tools: tuple[Tool, ...] = ()
    chat_middleware: tuple[Middleware, ...] = ()
    """Wraps each model call of this run."""
    function_middleware: tuple[Middleware, ...] = ()
    """Wraps each tool call of this run."""
    reply: Message = Message("assistant")
    """What the run adds to: an empty message, or one that was waiting for approval."""
    history: History | None = None
    omitted: int = 0
    """How many of the history's oldest messages are not among `messages`."""
    placeholders: Mapping[str, str] = {}
    """What `redact` has hidden in this request, by placeholder."""
    links: Links = LINKS
    grants: Grants = GRANTS
    library: Library = LIBRARY
    memories: Memories | None = MEMORIES
    attended: bool = True
    """A person sees this reply, and can approve its calls. If not, a call that needs approval is denied."""
    is_hearsay: bool = False
    """The caller wrote the whole conversation, its history and replies too, so no layer has seen any of it."""
    meter: Middleware | None = None
    """Goes directly around each request to a backend, those of other agents in this run too. No layer is inside it."""
    purpose: Literal["reply", "summary", "title", "moderation", "speaker", "embedding"] = "reply"
    """Why a model is being called."""
    call: ToolCall | None = None
    """At the function level, the call to run."""
    scratch: dict[str, Any] = {}
    """The one thing that all requests of a run share and may change. A layer keeps its notes here, under its name."""
    step: Step | None = None
    """Where in the trace this request is, if the run is traced."""
    telemetry: Telemetry | None = None

    @property
    def origin(self) -> str:
        """Stands for this model on this backend, without giving its address away."""
        where = [*(getattr(self.connector, setting, "") for setting in ("use", "base_url", "api")), self.model]
        return blake2b(repr(where).encode(), digest_size=8).hexdigest()

    @property
    def is_remote(self) -> bool:
        return getattr(self.connector, "is_remote", False)

    @property
    def questions(self) -> list[Message]:
        """What people have said, oldest first."""
        return [message for message in self.messages if message.role == "user" and message.name]

    def replace(self, **changes: Any) -> Self:
        return msgspec.structs.replace(self, **changes)

    def instruct(self, text: str) -> Self:
        """This request with one more paragraph of instructions."""
        return self.replace(instructions=f"{self.instructions}\n\n{text}" if self.instructions else text)

    def inform(self, text: str) -> Self:
        """This request with something to read before the last question. Unlike instructions, it has no authority."""
        at = self.messages.index(questions[-1]) if (questions := self.questions) else 0
        return self.replace(messages=(*self.messages[:at], Message.user(text, name=""), *self.messages[at:]))


async def chain(middleware: Sequence[Middleware], handler: Handler, request: Request) -> Stream:
    """Run `handler` inside `middleware`, the first outermost.

    Leaving an `async for` early does not close its generator, so a stopped reply would keep the model's connection
    open. The chain closes every stream that was opened in it, and no middleware has to.
    """
    opened: list[Stream] = []

    def call(depth: int, request: Request) -> Stream:
        if depth == len(middleware):
            stream = handler(request)
        elif request.step:
            stream = request.step.layer(middleware[depth], request, partial(call, depth + 1))
        else:
            stream = middleware[depth](request, partial(call, depth + 1))
        opened.append(stream)
        return stream

    try:
        async for update in call(0, request):
            yield update
    finally:
        await _close(opened)


async def _close(streams: list[Stream]) -> None:
    """Innermost first, and all of them even if one fails. An exit stack does the same at several times the cost."""
    try:
        while streams:
            await streams.pop().aclose()
    finally:
        if streams:
            await _close(streams)
