"""The one abstraction: a handler turns a request into a stream of updates, and middleware wraps a handler."""

from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import AsyncExitStack
from functools import partial
from typing import Any, Self

import msgspec

from agents.messages import Message
from agents.parts import Update

Stream = AsyncGenerator[Update, None]
Handler = Callable[["Request"], Stream]
Middleware = Callable[["Request", Handler], Stream]


class Options(msgspec.Struct, frozen=True, kw_only=True):
    """How the model should answer. What is unset is not sent, since some models refuse even a default."""

    temperature: float | None = None
    max_tokens: int | None = None
    reasoning_effort: str | None = None


class Request(msgspec.Struct, frozen=True, kw_only=True):
    messages: tuple[Message, ...]
    model: str
    agent: str = "assistant"
    """The name of the agent that is to answer."""
    instructions: str = ""
    options: Options = Options()
    chat_middleware: tuple[Middleware, ...] = ()
    """Wraps each model call of this run. Agent middleware and context providers may add to it."""

    def replace(self, **changes: Any) -> Self:
        return msgspec.structs.replace(self, **changes)

    def instruct(self, text: str) -> Self:
        """This request with one more paragraph of instructions."""
        return self.replace(instructions=f"{self.instructions}\n\n{text}" if self.instructions else text)


async def chain(middleware: Sequence[Middleware], handler: Handler, request: Request) -> Stream:
    """Run `handler` inside `middleware`, the first outermost.

    Leaving an `async for` early does not close its generator, so a stopped reply would keep the model's connection
    open. The chain closes every stream that was opened in it, and no middleware has to.
    """
    async with AsyncExitStack() as opened:

        def call(depth: int, request: Request) -> Stream:
            if depth < len(middleware):
                stream = middleware[depth](request, partial(call, depth + 1))
            else:
                stream = handler(request)
            opened.push_async_callback(stream.aclose)
            return stream

        async for update in call(0, request):
            yield update
