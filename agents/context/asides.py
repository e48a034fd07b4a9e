"""A model call that a provider makes beside the reply, for a text of its own."""

from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import replace

from agents.messages import Message
from agents.middleware import redact
from agents.model_call import ask_aside
from agents.parts import Update
from agents.pipeline import Request
from agents.translation import translatable as _
from agents.updates import Remember, fold, side_usage

Model = Annotated[str, Meta(description=_("A model of the same backend. Blank uses the agent's own."))]


async def ask(
    request: Request, purpose: Literal["summary", "title"], model: str, task: str, text: str
) -> tuple[str, list[Update]]:
    """The answer, and what the reply has to keep of the call: its tokens, and the secrets that the answer repeats."""
    updates = await ask_aside(
        request,
        text,
        purpose=purpose,
        model=model or request.model,
        instructions=task,
        options=replace(request.options, max_tokens=None),  # A limit would count a reasoning model's thoughts.
    )
    secrets = [update for update in updates if isinstance(update, Remember) and update.key == redact.KEY]
    return fold(Message(purpose), updates).text.strip(), [*side_usage(updates), *secrets]
