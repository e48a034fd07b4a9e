"""An agent: a model behind context providers and middleware."""

from collections.abc import Sequence
from typing import Self

import msgspec
from msgspec.structs import replace

from agents.components import Provider
from agents.history import History, Recall
from agents.messages import Message
from agents.middleware.retry import Retry
from agents.perspective import perspective
from agents.pipeline import Handler, Middleware, Options, Request, Stream, chain
from agents.updates import fold


class Agent(msgspec.Struct, frozen=True, kw_only=True):
    """Immutable, so one agent can serve any number of runs at once.

    A run passes inwards through `middleware`, history, `providers` and `chat_middleware` to the connector.
    """

    connector: Handler
    model: str
    name: str = "assistant"
    instructions: str = ""
    options: Options = Options()
    vision: bool = False
    context_tokens: int | None = None
    middleware: Sequence[Middleware] = ()
    providers: Sequence[Provider] = ()
    chat_middleware: Sequence[Middleware] = ()

    def with_middleware(self, *layers: Middleware) -> Self:
        return replace(self, middleware=(*self.middleware, *layers))

    def with_chat_middleware(self, *layers: Middleware) -> Self:
        return replace(self, chat_middleware=(*self.chat_middleware, *layers))

    def stream(self, *messages: str | Message, history: History | None = None) -> Stream:
        """Answer `messages`, update by update. Close the stream to stop the model."""
        request = Request(
            messages=tuple(Message.user(m) if isinstance(m, str) else m for m in messages),
            model=self.model,
            agent=self.name,
            instructions=self.instructions,
            options=self.options,
            chat_middleware=tuple(self.chat_middleware),
        )
        recall = [Recall(history, self.context_tokens, self.vision)] if history else []
        return chain([*self.middleware, *recall, *self.providers], self._chat, request)

    async def run(self, *messages: str | Message, history: History | None = None) -> Message:
        """Answer `messages` with one message: the folded stream."""
        return fold(Message(self.name), [update async for update in self.stream(*messages, history=history)])

    def _chat(self, request: Request) -> Stream:
        layers = request.chat_middleware
        if not any(isinstance(layer, Retry) for layer in layers):
            layers = (*layers, Retry())
        return chain(layers, self._connect, request)

    def _connect(self, request: Request) -> Stream:
        return self.connector(request.replace(messages=perspective(request.messages, self.name, vision=self.vision)))
