"""How a reply ended, from what it holds and what its task did."""

import asyncio
import logging
from typing import Any

from django.utils.translation import gettext_noop
from msgspec.structs import replace

from agents import BackendError, Cause, Message, RefusedError, RunError, calls
from agents.errors import SignInError
from chatapp import database
from chatapp.conversations.models import Status

logger = logging.getLogger(__name__)


def outcome(message: Message, reading: asyncio.Task[Status], *, is_whole: bool) -> tuple[Message, Status]:
    """The message to store, with its error if any. Only one that is waiting keeps calls without results."""
    status, error = _judge(message, reading, is_whole)
    if error:
        message = replace(message, metadata={**message.metadata, "error": error})
    return (message if status == Status.WAITING else calls.close(message)), status


def _judge(message: Message, reading: asyncio.Task[Status], is_whole: bool) -> tuple[Status, dict[str, Any] | None]:
    finish = message.metadata.get("finish")
    if reading.cancelled():
        if not is_whole:
            return Status.STOPPED, None
    elif error := reading.exception():
        return Status.FAILED, _describe(error, message.name)
    elif reading.result() == Status.TRUNCATED:
        return Status.TRUNCATED, None
    if finish == "length":
        return Status.TRUNCATED, None
    if calls.waiting(message):
        return Status.WAITING, None
    if finish == "filtered":
        return Status.FAILED, {"explanation": Cause.FILTERED.explanation}
    if message.is_empty:
        return Status.FAILED, {"explanation": gettext_noop("The model gave an empty reply.")}
    return Status.COMPLETE, None


def _describe(error: BaseException, agent: str) -> dict[str, Any]:
    if isinstance(error, BackendError):
        logger.warning("A reply of %s failed: %s", agent, error)
    if isinstance(error, SignInError):
        link = error.link if error.link.startswith("https://") else ""
        return {"explanation": error.explanation, "detail": error.detail, "link": link}
    if isinstance(error, RunError):
        return {"explanation": error.explanation, "detail": error.detail, "refused": isinstance(error, RefusedError)}
    if isinstance(error, database.OUTAGE):
        logger.warning("A reply of %s failed: %s", agent, error)
        return {"explanation": gettext_noop("The server could not use its database.")}
    logger.error("A reply of %s failed.", agent, exc_info=error)
    return {
        "explanation": gettext_noop("Something went wrong in Parley."),
        "detail": f"{type(error).__name__}: see the server's log.",
    }
