"""One call to a kernel's chat service, and its answer as updates."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import Any

import aiohttp
import httpx2
import msgspec
import openai
from pydantic import ValidationError
from semantic_kernel import Kernel
from semantic_kernel.connectors.ai import FunctionChoiceBehavior, PromptExecutionSettings
from semantic_kernel.connectors.ai.chat_completion_client_base import ChatCompletionClientBase
from semantic_kernel.connectors.ai.open_ai.services.open_ai_handler import OpenAIHandler

from agents.connectors import http, images
from agents.connectors.bodies import response_format, without_unset
from agents.connectors.failures import excerpt, failure
from agents.connectors.semantic_kernel import SemanticKernel
from agents.connectors.semantic_kernel.answer import KernelReader
from agents.connectors.semantic_kernel.contents import history
from agents.connectors.semantic_kernel.plugins import offering
from agents.connectors.semantic_kernel.services import service_for
from agents.errors import BackendError, Cause
from agents.pipeline import Request, Stream


async def complete(settings: SemanticKernel, request: Request) -> Stream:
    await images.for_backend(request, images.WEB_TYPES, by_url=True)
    kernel, service = await service_for(settings, request.model)
    reader = KernelReader(request)
    # The `openai` SDK does not tell a stream that was cut from one that ended. Other services may give no reason.
    reader.ending = None if isinstance(service, OpenAIHandler) and settings.stream else "stop"

    async def advance() -> None:
        try:
            async with asyncio.timeout(settings.timeout):
                found = await anext(contents, None)
            if found is None:
                reader.run_out()
            else:
                reader.read_contents(found)
        except Exception as error:
            fault = _fault(error)
            fault.detail = settings.without_secrets(fault.detail)
            raise fault from None

    async with aclosing(_contents(settings, request, kernel, service)) as contents:
        async for update in reader.follow(advance):
            yield update


async def _contents(
    settings: SemanticKernel, request: Request, kernel: Kernel, service: ChatCompletionClientBase
) -> AsyncGenerator[Sequence[Any]]:
    options, messages = request.options, history(request)
    effort = without_unset(reasoning_effort=options.reasoning_effort)
    given = without_unset(
        temperature=options.temperature,
        # As a setting of its OpenAI service, it could be only low, medium or high.
        **({"extra_body": effort} if isinstance(service, OpenAIHandler) else effort),
        response_format=response_format(request),
        **{settings.token_limit_field: options.max_tokens},
    )
    behavior: FunctionChoiceBehavior | None = offering(request.tools) if request.tools else None
    execution = PromptExecutionSettings(function_choice_behavior=behavior, **given)
    if request.step:
        shown = {
            "messages": [m.to_dict() for m in messages.messages],
            "tools": [t.name for t in request.tools],
            **given,
        }
        request.step.note_sent(msgspec.json.encode(shown, enc_hook=str))
    if settings.stream:
        try:
            async with aclosing(
                service.get_streaming_chat_message_contents(messages, execution, kernel=kernel)
            ) as stream:
                async for contents in stream:
                    yield contents
            return
        except NotImplementedError:
            pass
    yield await service.get_chat_message_contents(messages, execution, kernel=kernel)


def _fault(error: BaseException) -> BackendError:
    """Semantic Kernel wraps whatever goes wrong in an exception of its own."""
    while not isinstance(
        error, BackendError | openai.APIError | httpx2.RequestError | aiohttp.ClientError | TimeoutError
    ):
        if not error.__cause__:
            cause = Cause.REJECTED if isinstance(error, ValidationError) else Cause.UNREADABLE
            return BackendError(cause, excerpt(f"{type(error).__name__}: {error}"))
        error = error.__cause__
    if isinstance(error, BackendError):
        return error
    return failure(error.body or error.message) if type(error) is openai.APIError else http.fault_of(error)
