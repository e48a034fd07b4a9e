"""One turn with Copilot. Each conversation is a session of its own, which the CLI keeps on disk."""

import asyncio
import base64
from contextlib import aclosing, suppress
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from copilot import CopilotClient, CopilotSession
from copilot import session_events as events

from agents.connectors.failures import failure
from agents.connectors.images import WEB_TYPES, for_backend
from agents.connectors.text import storable
from agents.errors import BackendError, Cause
from agents.messages import Message
from agents.parts import File, Thought, Update
from agents.pipeline import Stream
from agents.remote.conversation import ForgottenError, Turn
from agents.remote.github_copilot.cli import answers, explained, running
from agents.remote.speech import Speech
from agents.translation import translatable as _
from agents.updates import Finish, Progress, Usage

if TYPE_CHECKING:
    from agents.remote.github_copilot import GitHubCopilot

CLOSE_SECONDS = 5
WATCH_SECONDS = 2
# Copilot's own instructions are for work on a repository, with tools that it does not have here.
INSTRUCTIONS = "You are GitHub Copilot, a helpful assistant."


async def converse(settings: GitHubCopilot, turn: Turn) -> Stream:
    if any(isinstance(part, File) for part in turn.content):
        raise BackendError(Cause.UNSUPPORTED, "github-copilot carries text and images, not File.")
    asked = turn.request.replace(messages=(Message.user(*turn.content),))
    asked, notices = await for_backend(asked, WEB_TYPES, by_url=False)
    for notice in notices:
        yield notice
    (message,) = asked.messages
    images: list[Any] = [
        {"type": "blob", "mimeType": image.media_type, "data": base64.b64encode(image.data).decode()}
        for image in message.images
    ]
    async with (
        running(settings) as client,
        aclosing(_exchange(client, settings, turn, message.text, images)) as updates,
    ):
        async for update in updates:
            yield update


async def _exchange(client: CopilotClient, settings: GitHubCopilot, turn: Turn, text: str, images: list[Any]) -> Stream:
    answer, queue, stage = _Answer(turn.request.model), asyncio.Queue[object](), "broken off"
    with explained():
        session = await _open(client, settings, turn)
    try:
        session.on(lambda event: queue.put_nowait(event.data))
        turn.sending(session=session.session_id, instructions=turn.request.instructions or INSTRUCTIONS)
        await turn.remember(session=session.session_id, stage="at work")
        with explained():
            await session.send(text, attachments=images or None)
        while not isinstance(event := await _next(queue, client, settings.timeout), events.SessionIdleData):
            for update in answer.read(event):
                yield update
        stage = "idle"
        yield answer.finish
    finally:
        with suppress(BackendError), explained():
            async with asyncio.timeout(CLOSE_SECONDS):
                await session.abort()
                await session.disconnect()
        await turn.remember(session=session.session_id, stage=stage)
        if turn.is_deleted:  # The CLI has written the session again since that erased it.
            await asyncio.to_thread(settings.erase, turn.state)


async def _open(client: CopilotClient, settings: GitHubCopilot, turn: Turn) -> CopilotSession:
    request = turn.request
    options: dict[str, Any] = {
        "model": request.model,
        "reasoning_effort": request.options.reasoning_effort,
        "system_message": {"mode": "replace", "content": request.instructions or INSTRUCTIONS},
        "available_tools": [],
        "streaming": True,
    }
    if settings.base_url:
        options["provider"] = {"type": "openai", "base_url": settings.base_url, "api_key": settings.api_key}
    if not turn.state:
        return await client.create_session(session_id=str(uuid4()), **options)
    if turn.state["stage"] != "idle":
        raise ForgottenError("Copilot does not keep the words of a reply that it has not finished.")
    try:
        return await client.resume_session(turn.state["session"], **options)
    except Exception as error:  # Its files are gone or damaged, or are on another machine.
        raise ForgottenError(str(error)) from None


async def _next(queue: asyncio.Queue[object], client: CopilotClient, silence: float) -> object:
    """The SDK does not say when its process has died."""
    deadline = asyncio.get_running_loop().time() + silence
    while queue.empty():
        with suppress(TimeoutError):
            async with asyncio.timeout(min(WATCH_SECONDS, silence)):
                return await queue.get()
        if not await answers(client):
            raise BackendError(Cause.DROPPED, "The Copilot CLI has stopped.")
        if queue.empty() and asyncio.get_running_loop().time() >= deadline:
            raise BackendError(Cause.TIMEOUT, f"Copilot said nothing for {silence:g} s.")
    return queue.get_nowait()


class _Answer:
    def __init__(self, model: str) -> None:
        self.finish = Finish("stop", model)
        self._speech, self._utterance = Speech(), 0

    def read(self, event: object) -> list[Update]:
        key = str(self._utterance)
        match event:
            case events.AssistantMessageDeltaData():
                return self._speech.append(key, event.delta_content)
            case events.AssistantReasoningDeltaData():
                return self._speech.interrupt(Thought(storable(event.delta_content)))
            case events.AssistantMessageData():
                # At the length limit Copilot asks the model to go on, and all of that is one message.
                self._utterance += 1
                return [] if self._speech.said(key) else self._speech.append(key, event.content)
            case events.AssistantTurnRetryData():
                return [*self._speech.retract(key), Progress(_("Copilot is trying again"))]
            case events.AssistantUsageData():
                self.finish = Finish("length" if event.finish_reason == "length" else "stop", storable(event.model))
                if event.content_filter_triggered:
                    self.finish = Finish("filtered", self.finish.model)
                counts = event.input_tokens, event.output_tokens, event.cache_read_tokens, event.reasoning_tokens
                return [Usage(*(count or 0 for count in (*counts, event.cache_write_tokens)))]
            case events.SessionErrorData():
                raise failure({"message": event.message, "type": event.error_type, "status_code": event.status_code})
        return []
