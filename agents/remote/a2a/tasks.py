"""One turn with an A2A agent: send the message, follow its task, and cancel that if the reply is stopped."""

import asyncio
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import TYPE_CHECKING, cast
from uuid import uuid4

from a2a.client import Client
from a2a.types import (
    CancelTaskRequest,
    GetTaskRequest,
    Message,
    Part,
    Role,
    SendMessageRequest,
    StreamResponse,
    TaskState,
)
from a2a.utils.errors import TaskNotFoundError

from agents.errors import BackendError, Cause
from agents.parts import Text
from agents.pipeline import Stream
from agents.remote.a2a.answer import WAITING, Answer
from agents.remote.a2a.client import connect, explained
from agents.remote.briefing import Content
from agents.remote.conversation import ForgottenError, Turn

if TYPE_CHECKING:
    from agents.remote.a2a import A2A

CANCEL_SECONDS = 2
FIRST_POLL, LONGEST_POLL = 0.05, 1.0

Events = AsyncGenerator[StreamResponse]


async def converse(settings: A2A, turn: Turn) -> Stream:
    client = await connect(settings)
    message = Message(
        message_id=str(uuid4()),
        role=Role.ROLE_USER,
        parts=map(_part, turn.content),
        context_id=turn.state.get("context", ""),
        task_id=await _waiting_task(client, turn),
    )
    answer = Answer(message.context_id, turn.state.get("told", {}) if message.task_id else {})
    turn.sending(context=message.context_id, task=message.task_id)
    try:
        async with aclosing(_events(client, message, answer, settings.timeout)) as events:
            async for event in events:
                updates = answer.read(event)
                if answer.context:
                    await turn.remember(context=answer.context, task=answer.task, told=answer.told())
                for update in updates:
                    yield update
    except asyncio.CancelledError:
        answer.task = answer.task or message.task_id
        raise
    finally:
        if answer.task and not answer.has_ended:
            with suppress(BackendError, TimeoutError), explained():
                await asyncio.wait_for(client.cancel_task(CancelTaskRequest(id=answer.task)), CANCEL_SECONDS)
    for update in answer.conclude():
        yield update


async def _waiting_task(client: Client, turn: Turn) -> str:
    """The last task, if it has asked for more. An agent that has lost it, as in a restart, has lost the rest too."""
    if not (task_id := turn.state.get("task")):
        return ""
    try:
        with explained():
            task = await client.get_task(GetTaskRequest(id=task_id, history_length=0))
    except BackendError as error:
        if isinstance(error.__cause__, TaskNotFoundError):
            raise ForgottenError(error.detail) from None
        if error.cause not in (Cause.REJECTED, Cause.NOT_FOUND, Cause.UNREADABLE):
            raise
        return task_id if turn.state.get("told") else ""  # It does not let tasks be looked up.
    return task.id if task.status.state in WAITING else ""


async def _events(client: Client, message: Message, answer: Answer, silence: float) -> Events:
    """Those of the stream and then, while the task is still at work, its state at intervals."""
    request = SendMessageRequest(message=message, configuration={"history_length": 0})
    with explained():
        async with aclosing(cast(Events, client.send_message(request))) as events:
            async for event in events:
                yield event
                if answer.has_ended:
                    return
        if not answer.task:
            raise BackendError(Cause.DROPPED, "The agent sent neither a message nor a task.")
        pause, last, deadline = FIRST_POLL, None, 0.0
        while not answer.has_ended:
            await asyncio.sleep(pause)
            task = await client.get_task(GetTaskRequest(id=answer.task, history_length=0))
            if task != last:
                last, deadline = task, time.monotonic() + silence
                yield StreamResponse(task=task)
            elif time.monotonic() > deadline:
                raise BackendError(Cause.TIMEOUT, f"The task stayed {TaskState.Name(task.status.state)}.")
            pause = min(pause * 1.5, LONGEST_POLL)


def _part(content: Content) -> Part:
    if isinstance(content, Text):
        return Part(text=content.text)
    if content.url:
        return Part(url=content.url, filename=content.name, media_type=content.media_type)
    return Part(raw=content.data, filename=content.name, media_type=content.media_type)
