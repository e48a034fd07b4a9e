"""The SDK's client for one agent, held to the address that an admin has named."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import httpx2
from a2a.client import A2ACardResolver, Client, ClientConfig, ClientFactory
from a2a.client.errors import A2AClientError, AgentCardResolutionError
from a2a.types import AgentCard
from a2a.utils.constants import TransportProtocol
from a2a.utils.errors import A2AError, ContentTypeNotSupportedError, InternalError
from google.protobuf.json_format import ParseError
from yarl import URL

from agents.addresses import token_header
from agents.connectors.failures import excerpt, refusal
from agents.connectors.http import CONNECT_TIMEOUT, fault_of, unshared
from agents.errors import BackendError, Cause
from agents.resources import kept

if TYPE_CHECKING:
    from agents.remote.a2a import A2A

MAX_RESPONSE_BYTES = 32 * 1024 * 1024
CARD_TIMEOUT = 20
CARD_FRESH_SECONDS = 300

_BINDINGS: list[str] = [TransportProtocol.JSONRPC, TransportProtocol.HTTP_JSON]
_NO_ADDRESS = ("localhost", "127.0.0.1", "0.0.0.0", "::", "::1", None)

_cards = WeakKeyDictionary[httpx2.AsyncClient, tuple[AgentCard, float]]()
"""Each lasts no longer than the client that has read it."""


async def connect(settings: A2A) -> Client:
    http = await _http(settings)
    card, due = _cards.get(http, (None, 0))
    if card is None or time.monotonic() > due:
        card = await read_card(settings)
    # Without streaming, only polling gives the task's id in time to cancel it.
    polling = not card.capabilities.streaming
    config = ClientConfig(httpx_client=http, supported_protocol_bindings=_BINDINGS, polling=polling)
    with explained():
        return ClientFactory(config).create(card)


async def read_card(settings: A2A) -> AgentCard:
    """With only the interfaces that are on the named server. No message or token goes to any other."""
    http = await _http(settings)
    with explained():
        named = URL(settings.base_url)
        if named.path.endswith(".json"):
            resolver = A2ACardResolver(http, str(named.origin()), named.raw_path)
        else:
            resolver = A2ACardResolver(http, settings.base_url)
        card = await resolver.get_agent_card(http_kwargs={"timeout": CARD_TIMEOUT})
        offered = [interface for interface in card.supported_interfaces if interface.protocol_binding in _BINDINGS]
        # A server in a container, or behind a proxy, often knows only the address that it listens on.
        usable = [interface for interface in offered if URL(interface.url).host in (named.host, *_NO_ADDRESS)]
        for interface in usable:
            interface.url = f"{named.origin()}/{URL(interface.url).raw_path_qs.lstrip('/')}"
    if not usable:
        where = f"It takes messages at {offered[0].url}: give that address." if offered else "It has no HTTP interface."
        raise BackendError(Cause.SETUP, excerpt(f"The agent's card does not lead to {named.origin()}. {where}"))
    del card.supported_interfaces[:]
    card.supported_interfaces.extend(usable)
    _cards[http] = card, time.monotonic() + CARD_FRESH_SECONDS
    return card


@contextmanager
def explained() -> Iterator[None]:
    """Whatever the SDK raises becomes a `BackendError`."""
    try:
        yield
    except (A2AError, ParseError, ValueError, TypeError, AttributeError, httpx2.InvalidURL) as error:
        if isinstance(error, AgentCardResolutionError) and error.status_code == 404:
            raise BackendError(Cause.NOT_FOUND, excerpt(str(error).partition(" (HTTP")[0] + ".")) from error
        if isinstance(reason := error.__cause__, httpx2.HTTPStatusError):
            raise refusal(reason.response.status_code, reason.response.headers, reason.response.text) from error
        if isinstance(reason, httpx2.RequestError):
            raise fault_of(reason) from error
        if isinstance(error, A2AClientError) or not isinstance(error, A2AError):
            raise BackendError(Cause.UNREADABLE, excerpt(str(error))) from error
        causes = {InternalError: Cause.UNAVAILABLE, ContentTypeNotSupportedError: Cause.UNSUPPORTED}
        raise BackendError(causes.get(type(error), Cause.REJECTED), excerpt(str(error))) from error


async def _http(settings: A2A) -> httpx2.AsyncClient:
    return await kept(settings, partial(_opened, settings))


@asynccontextmanager
async def _opened(settings: A2A) -> AsyncIterator[httpx2.AsyncClient]:
    async with await asyncio.to_thread(_client, settings) as client:
        yield client


def _client(settings: A2A) -> httpx2.AsyncClient:
    token = token_header(settings.header, settings.token)
    return httpx2.AsyncClient(
        headers={"User-Agent": "Parley", "Accept-Encoding": "identity", **token},
        timeout=httpx2.Timeout(settings.timeout, connect=CONNECT_TIMEOUT),
        limits=httpx2.Limits(max_connections=None),
        event_hooks={"response": [_limit]},
        **unshared(settings.proxy),
    )


async def _limit(response: httpx2.Response) -> None:
    assert isinstance(response.stream, httpx2.AsyncByteStream)
    response.stream = _Limited(response.stream)


class _Limited(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            if (size := size + len(chunk)) > MAX_RESPONSE_BYTES:
                raise BackendError(Cause.UNREADABLE, f"The answer is larger than {MAX_RESPONSE_BYTES >> 20} MB.")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
