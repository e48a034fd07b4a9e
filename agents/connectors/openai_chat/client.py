"""Calls through the `openai` SDK, which takes a second to import and is therefore loaded on first use."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from typing import TYPE_CHECKING

from agents.connectors.failures import refusal
from agents.errors import BackendError, Cause

if TYPE_CHECKING:
    from openai import AsyncOpenAI

    from agents.connectors.openai_chat import OpenAIChat

CONNECT_TIMEOUT = 10
LISTING_TIMEOUT = 20

_clients: dict[tuple[asyncio.AbstractEventLoop, "OpenAIChat"], asyncio.Task["AsyncOpenAI"]] = {}
_closers: set[asyncio.Task[None]] = set()


async def connect(settings: "OpenAIChat") -> "AsyncOpenAI":
    """The client for these settings. Its connections are reused for as long as the event loop runs."""
    key = (asyncio.get_running_loop(), settings)

    async def close_with_the_loop() -> None:
        try:
            await asyncio.Future()
        finally:
            with suppress(BackendError):  # It could not be built, and its callers were told.
                await (await _clients.pop(key)).close()

    if key not in _clients:
        _clients[key] = asyncio.create_task(asyncio.to_thread(_build, settings))
        _closers.add(closer := asyncio.create_task(close_with_the_loop()))
        closer.add_done_callback(_closers.discard)
    return await asyncio.shield(_clients[key])


def _build(settings: "OpenAIChat") -> "AsyncOpenAI":
    import httpx2
    import openai

    class Client(openai.AsyncOpenAI):
        @property
        def default_headers(self) -> dict[str, str | openai.Omit]:
            """Without those that the SDK takes from the environment, which may even replace the key."""
            return {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": "Parley"}

    try:
        http = openai.DefaultAioHttpClient(follow_redirects=False, trust_env=False, proxy=settings.proxy or None)
        return Client(
            base_url=settings.base_url,
            api_key=settings.api_key or "none",  # Given no key, the SDK would send the environment's.
            max_retries=0,
            timeout=openai.Timeout(settings.timeout, connect=CONNECT_TIMEOUT),
            http_client=http,
        )
    except httpx2.InvalidURL as error:
        raise BackendError(Cause.SETUP, str(error)) from None


@asynccontextmanager
async def call(settings: "OpenAIChat", path: str, body: bytes | None = None) -> AsyncIterator[AsyncIterator[bytes]]:
    """The raw body of a POST or a GET. The SDK's own stream is slower, and hides early ends and pages of HTML."""
    try:
        async with _response(settings, path, body) as chunks:
            yield chunks
    except BackendError as error:
        detail = error.detail.replace(settings.api_key, "[key]") if settings.api_key else error.detail
        if error.cause in (Cause.NOT_FOUND, Cause.UNREADABLE) and not settings.base_url.endswith("/v1"):
            detail += f" (The base URL may lack /v1: try {settings.base_url}/v1)"
        raise BackendError(error.cause, detail, retry_after=error.retry_after) from None


@asynccontextmanager
async def _response(settings: "OpenAIChat", path: str, body: bytes | None) -> AsyncIterator[AsyncIterator[bytes]]:
    client = await connect(settings)
    import aiohttp
    import httpx2
    import openai

    try:
        if body is None:
            response = await client.get(path, cast_to=httpx2.Response, options={"timeout": LISTING_TIMEOUT})
        else:
            # With this `cast_to` the SDK returns the open response, whatever its overloads say.
            response = await client.post(path, cast_to=httpx2.Response, content=body, stream=True)  # type: ignore[type-var]
        async with aclosing(response), aclosing(response.aiter_bytes()) as chunks:
            yield chunks
    except openai.APIStatusError as error:
        raise refusal(error.status_code, error.response.headers, error.body) from None
    except UnicodeError as error:  # The resolver's way to refuse a name such as `a..com`.
        raise BackendError(Cause.UNREACHABLE, f"The host name is not valid: {error}") from None
    except (openai.APIConnectionError, httpx2.RequestError, aiohttp.ClientError) as error:
        # The SDK's transport calls every lost connection a timeout, so look at what aiohttp said.
        root: BaseException = error
        while root.__cause__ and not isinstance(root, aiohttp.ClientError):
            root = root.__cause__
        if isinstance(root, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError | aiohttp.InvalidURL):
            cause = Cause.UNREACHABLE
        else:
            cause = Cause.TIMEOUT if isinstance(root, TimeoutError) else Cause.DROPPED
        raise BackendError(cause, str(root) or type(root).__name__) from None
