"""Every connector that speaks HTTP, set up for the fake model service."""

from dataclasses import dataclass, field
from importlib.util import find_spec

from agents import BackendError, Message, Text, Thought, fold
from agents.registry import connectors
from tests.apis import anthropic, chat, gemini, ollama, responses

KEY = "the-secret-key"


@dataclass
class Backend:
    use: str
    api: object
    path: str = ""
    settings: dict = field(default_factory=dict)

    def __str__(self):
        return "-".join([self.use, *self.settings.values()])

    def connector(self, model, **settings):
        return connectors[self.use](
            **{"base_url": model.origin + self.path, "api_key": KEY, **self.settings, **settings}
        )


OWN = [
    Backend("openai-chat", chat, "/v1"),
    Backend("openai-responses", responses, "/v1"),
    Backend("anthropic", anthropic),
    Backend("gemini", gemini),
    Backend("ollama", ollama),
]
"""One for each API."""

BACKENDS = [
    *OWN,
    *(Backend("azure", api, settings={"api": api.__name__.rpartition(".")[2]}) for api in (responses, chat, anthropic)),
]
if find_spec("semantic_kernel"):  # Under `make test-semantic-kernel`.
    BACKENDS += [Backend("semantic-kernel", chat, "/v1"), Backend("semantic-kernel", chat, "", {"service": "azure"})]


async def outcome(stream):
    """The folded reply, and the error that ended it, if any."""
    updates = []
    try:
        async for update in stream:
            updates.append(update)
    except BackendError as fault:
        return fold(Message("ann"), updates), fault
    return fold(Message("ann"), updates), None


def thought(reply):
    return "".join(part.text for part in reply.parts if isinstance(part, Thought))


def said(name, *parts, role="assistant"):
    return Message(name, tuple(Text(part) if isinstance(part, str) else part for part in parts), role)


async def pieces_of(*pieces):
    for piece in pieces:
        yield piece
