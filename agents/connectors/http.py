"""The one way out to a model service, so that redirects, proxies, timeouts and the environment are dealt with once.

It is the `openai` SDK's client, for every API. That takes a second to import, and is therefore loaded on first use.
"""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from agents.connectors import pace
from agents.connectors.failures import refusal
from agents.errors import BackendError, Cause
from agents.extras import import_aside
from agents.resources import kept

if TYPE_CHECKING:
    from httpx2 import Response
    from openai import AsyncOpenAI

CONNECT_TIMEOUT = 10


async def connect(base_url: str, proxy: str) -> AsyncOpenAI:
    """A client without a key. Its connections are reused for as long as the event loop runs."""
    return await kept((__name__, base_url, proxy), partial(_client, base_url, proxy))


@asynccontextmanager
async def _client(base_url: str, proxy: str) -> AsyncIterator[AsyncOpenAI]:
    await import_aside("openai")
    async with await asyncio.to_thread(_build, base_url, proxy) as client:
        yield client


def _build(base_url: str, proxy: str) -> AsyncOpenAI:
    import httpx2
    import openai

    class Client(openai.AsyncOpenAI):
        @property
        def default_headers(self) -> dict[str, str | openai.Omit]:
            """Without those that the SDK takes from the environment, which may even replace the key."""
            return {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": "Parley"}

    try:
        http = openai.DefaultAioHttpClient(**unshared(proxy))
        # Given no key, the SDK would send the environment's.
        return Client(base_url=base_url, api_key="none", max_retries=0, http_client=http)
    except httpx2.InvalidURL as error:
        raise BackendError(Cause.SETUP, str(error)) from None


@asynccontextmanager
async def call(
    client: AsyncOpenAI, path: str, headers: Mapping[str, str], body: bytes | None, silence: float
) -> AsyncIterator[AsyncIterator[bytes]]:
    """The raw body of a POST or a GET. The SDK's own stream is slower, and hides early ends and pages of HTML."""
    import aiohttp
    import httpx2
    import openai

    timeout = openai.Timeout(silence, connect=CONNECT_TIMEOUT)
    options: Any = {"headers": {"Authorization": openai.omit, **headers}, "timeout": timeout}
    try:
        if body is None:
            response = await client.get(path, cast_to=httpx2.Response, options=options)
        else:
            # With this `cast_to` the SDK returns the open response, whatever its overloads say.
            response = await client.post(path, cast_to=httpx2.Response, content=body, options=options, stream=True)  # type: ignore[type-var]
        async with aclosing(response), aclosing(_body(response)) as chunks:
            with pace.counted(response):
                yield chunks
    except (openai.APIError, httpx2.RequestError, aiohttp.ClientError, UnicodeError) as error:
        raise fault_of(error) from None


async def _body(response: Response) -> AsyncGenerator[bytes]:
    """Once a connection is lost, aiohttp raises that in place of what it has received and nobody has read yet."""
    import httpx2

    try:
        async with aclosing(response.aiter_bytes()) as chunks:
            async for chunk in chunks:
                yield chunk
    except httpx2.TransportError:
        if "Content-Encoding" not in response.headers:
            with suppress(AttributeError):  # Neither library offers a public way to it.
                content = response.stream._stream._aiohttp_response.content  # type: ignore[union-attr]
                yield b"".join(content._buffer)[content._buffer_offset :]
        raise


def unshared(proxy: str) -> dict[str, Any]:
    """The settings of an httpx client that serves everyone, and takes nothing from the environment but whom to trust.

    It blocks while it reads the certificates.
    """
    from http.cookiejar import CookieJar, DefaultCookiePolicy

    import httpx2

    return {
        "verify": httpx2.create_ssl_context(),
        "trust_env": False,
        "follow_redirects": False,
        "proxy": proxy or None,
        "cookies": CookieJar(DefaultCookiePolicy(allowed_domains=[])),  # One person's would go with another's message.
    }


def fault_of(error: BaseException) -> BackendError:
    """For what the SDK, httpx or aiohttp has raised."""
    import aiohttp
    import httpx2
    import openai

    if isinstance(error, openai.APIStatusError):
        return refusal(error.status_code, error.response.headers, error.body)
    if isinstance(error, UnicodeError):  # The resolver's way to refuse a name such as `a..com`.
        return BackendError(Cause.UNREACHABLE, f"The host name is not valid: {error}")
    # The SDK's transport calls every lost connection a timeout, so look at what aiohttp said.
    causes = [error]
    while causes[-1].__cause__:
        causes.append(causes[-1].__cause__)
    error = next(
        (it for kind in (aiohttp.ClientError, httpx2.RequestError) for it in causes if isinstance(it, kind)), error
    )
    unreached = aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError | aiohttp.InvalidURL
    if isinstance(error, unreached | httpx2.ConnectError | httpx2.ConnectTimeout):
        cause = Cause.UNREACHABLE
    else:
        cause = Cause.TIMEOUT if isinstance(error, TimeoutError | httpx2.TimeoutException) else Cause.DROPPED
    hint = " (It does not speak TLS: try http://.)" if "WRONG_VERSION_NUMBER" in str(error) else ""
    return BackendError(cause, (str(error) or type(error).__name__) + hint)
