"""An agent: a model behind middleware, context providers and a tool loop."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Self, Unpack, cast

import msgspec
from msgspec.structs import force_setattr, replace

from agents.circumstances import ANYONE, Context, opening
from agents.components import Provider, Toolbox
from agents.equip import Equip
from agents.ledger import IN_MEMORY
from agents.loop import Loop
from agents.messages import Message
from agents.model_call import call_model, unfit_for_remote
from agents.output import Output, OutputError
from agents.parts import Data
from agents.pending import Pending
from agents.pipeline import Handler, Middleware, Options, Request, Stream, chain
from agents.recall import Recall
from agents.tool import Tool
from agents.updates import fold

if TYPE_CHECKING:
    from agents.telemetry.spans import Telemetry


MAX_ROUNDS = 10
MAX_RESULT_CHARACTERS = 50_000


class Agent(msgspec.Struct, frozen=True, kw_only=True):
    """Immutable, so one agent can serve any number of runs at once.

    A run passes inwards through `middleware`, history and `providers` to the tool loop. From there each model call
    passes through `chat_middleware`, and each tool call through `function_middleware`. A remote agent takes
    the place of the tool loop.
    """

    connector: Handler
    model: str = ""
    name: str = "assistant"
    label: str = ""
    """What people see in place of its name."""
    description: str = ""
    """What it is good for, as a team's moderator and an agent that has it as a tool are told."""
    instructions: str = ""
    options: Options = Options()
    vision: bool = False
    context_tokens: int | None = None
    middleware: Sequence[Middleware] = ()
    providers: Sequence[Provider] = ()
    chat_middleware: Sequence[Middleware] = ()
    function_middleware: Sequence[Middleware] = ()
    tools: Sequence[Tool | Toolbox | Callable[..., Any]] = ()
    run_tools: bool = True
    """If not, there is no loop: the reply ends with its calls, and the caller runs them."""
    max_rounds: int = MAX_ROUNDS
    max_result_characters: int = MAX_RESULT_CHARACTERS
    output: Output | None = None
    telemetry: Telemetry | None = None

    def __post_init__(self) -> None:
        force_setattr(self, "tools", tuple(t if isinstance(t, Tool | Toolbox) else Tool.of(t) for t in self.tools))
        if self.is_remote:
            if problem := unfit_for_remote([*self.chat_middleware, *self.function_middleware]):
                raise ValueError(problem)
            if self.tools:
                raise ValueError("A remote agent has its own tools, and takes no others.")

    @property
    def is_remote(self) -> bool:
        return getattr(self.connector, "is_remote", False)

    def with_middleware(self, *layers: Middleware) -> Self:
        return replace(self, middleware=(*self.middleware, *layers))

    def with_chat_middleware(self, *layers: Middleware) -> Self:
        return replace(self, chat_middleware=(*self.chat_middleware, *layers))

    def with_function_middleware(self, *layers: Middleware) -> Self:
        return replace(self, function_middleware=(*self.function_middleware, *layers))

    def blank_reply(self) -> Message:
        return Message(self.name, metadata={"label": self.label} if self.label else {})

    def request(self, *messages: str | Message, **context: Unpack[Context]) -> Request:
        """What a run begins with."""
        context["reply"] = context.get("reply") or self.blank_reply()
        return opening(
            messages,
            context,
            model=self.model,
            connector=self.connector,
            vision=self.vision,
            context_tokens=self.context_tokens or getattr(self.connector, "context_tokens", None),
            agent=self.name,
            instructions=context.get("user", ANYONE).fill(self.instructions),
            options=self.options,
            output_schema=self.output.schema if self.output else None,
            tools=tuple([tool for tool in self.tools if isinstance(tool, Tool)]),
            chat_middleware=tuple(self.chat_middleware),
            function_middleware=tuple(self.function_middleware),
            telemetry=self.telemetry,
        )

    def stream(self, *messages: str | Message, **context: Unpack[Context]) -> Stream:
        """Answer `messages`, update by update. Close the stream to stop the model."""
        request = self.request(*messages, **context)
        loop = Loop(context.get("ledger", IN_MEMORY), self.max_rounds, self.max_result_characters)
        core = call_model if request.is_remote else loop if self.run_tools else _call_once
        run = partial(chain, self._layers(request), core)
        return self.telemetry.observe("invoke_agent", run, request) if self.telemetry else run(request)

    async def run(self, *messages: str | Message, **context: Unpack[Context]) -> Message:
        """Answer `messages` with one message: the folded stream."""
        reply = context["reply"] = context.get("reply") or self.blank_reply()
        return fold(reply, [update async for update in self.stream(*messages, **context)])

    def start(self, *messages: str | Message, **context: Unpack[Context]) -> Pending:
        """Begin to answer in the background."""
        reply = context["reply"] = context.get("reply") or self.blank_reply()
        return Pending(reply, self.run(*messages, **context))

    async def extract[T](self, kind: type[T], *messages: str | Message, **context: Unpack[Context]) -> T:
        """Answer with a value of this type, or raise `OutputError`."""
        output = Output.of_type(kind)
        reply = await replace(self, output=output).run(*messages, **context)
        if not isinstance(data := reply.last, Data):
            raise OutputError("The reply was cut off, is waiting for approval, or came from a middleware.")
        return cast(T, output.parse(data.text))

    def _layers(self, request: Request) -> list[Middleware]:
        layers = list(self.middleware)
        inner: Sequence[Provider | Output] = [*self.providers, self.output] if self.output else self.providers
        if toolboxes := [
            tool for tool in (*self.tools, *getattr(self.connector, "toolboxes", ())) if isinstance(tool, Toolbox)
        ]:
            layers.append(Equip(toolboxes))
        if request.history or request.context_tokens:
            layers.append(Recall(sum(layer.reserved_tokens(request) for layer in inner)))
        return [*layers, *inner]


def _call_once(request: Request) -> Stream:
    return call_model(request.replace(messages=(*request.messages, request.reply)))
