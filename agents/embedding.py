"""Texts as vectors. It is a model call like any other, and so is redacted, retried, traced and counted."""

from collections.abc import Sequence

from agents.components import Connector
from agents.errors import BackendError, Cause
from agents.model_call import ask_aside
from agents.parts import Text, Update
from agents.pipeline import Options, Request
from agents.updates import SideUsage, side_usage

MAX_TEXTS = 32
"""In one call. Some servers take no more."""


class Vectors(Update, frozen=True):
    rows: list[list[float]]


def texts_of(request: Request) -> list[str]:
    """For a connector's `embed`."""
    return [part.text for message in request.messages for part in message.parts if isinstance(part, Text)]


async def embed(
    request: Request, connector: Connector, model: str, texts: Sequence[str]
) -> tuple[list[list[float]], list[SideUsage]]:
    """A vector for each text, through the chat middleware of the request on whose behalf they are wanted."""
    changes = {"connector": connector, "model": model, "instructions": "", "options": Options()}
    updates = await ask_aside(request, *texts, purpose="embedding", **changes)
    rows = [row for update in updates if isinstance(update, Vectors) for row in update.rows]
    if len(rows) != len(texts) or len(set(map(len, rows))) != 1 or not rows[0]:
        raise BackendError(Cause.UNREADABLE, f"{len(texts)} texts were not answered by as many vectors of one length.")
    return rows, side_usage(updates)
