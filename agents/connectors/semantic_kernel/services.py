"""The kernel and the chat service that a backend stands for."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

import openai
from semantic_kernel import Kernel
from semantic_kernel.connectors.ai.chat_completion_client_base import ChatCompletionClientBase
from semantic_kernel.connectors.ai.open_ai import OpenAIChatCompletion

from agents.connectors import http
from agents.connectors.semantic_kernel import SemanticKernel, kernels
from agents.errors import BackendError, Cause
from agents.resources import kept

logger = logging.getLogger(__name__)


async def registered(name: str) -> Kernel:
    return await kept((__name__, name), partial(_made, name))


async def service_ids(name: str) -> list[str]:
    return sorted(_chat_services(await registered(name)))


async def service_for(settings: SemanticKernel, model: str) -> tuple[Kernel, ChatCompletionClientBase]:
    """Of a registered kernel, the model names a service, by its id or by its own model."""
    if not settings.kernel:
        return await kept((settings, model), partial(_built, settings, model))
    services = _chat_services(kernel := await registered(settings.kernel))
    if service := services.get(model) or next((s for s in services.values() if s.ai_model_id == model), None):
        return kernel, service
    raise BackendError(Cause.NOT_FOUND, f"The kernel has no chat service {model}. There is: {', '.join(services)}.")


def _chat_services(kernel: Kernel) -> dict[str, ChatCompletionClientBase]:
    return {name: service for name, service in kernel.services.items() if isinstance(service, ChatCompletionClientBase)}


@asynccontextmanager
async def _made(name: str) -> AsyncIterator[Kernel]:
    try:
        kernel = kernels()[name]()
    except Exception as error:  # Its message may hold a key, so only the log gets that.
        logger.exception("The kernel %s could not be made.", name)
        raise BackendError(Cause.SETUP, f"Making the kernel failed with {type(error).__name__}.") from None
    yield kernel


@asynccontextmanager
async def _built(settings: SemanticKernel, model: str) -> AsyncIterator[tuple[Kernel, ChatCompletionClientBase]]:
    """On our own client, since Semantic Kernel's would take keys from the environment, retry, and follow redirects."""
    client = await http.connect(settings.endpoint.base_url, settings.proxy)
    timeout = openai.Timeout(settings.timeout, connect=http.CONNECT_TIMEOUT)
    keyed = client.with_options(api_key=settings.api_key or "none", timeout=timeout)
    service = OpenAIChatCompletion(ai_model_id=model, async_client=keyed)
    yield Kernel(services=[service]), service
