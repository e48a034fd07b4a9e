"""A connector to a model API over HTTP. A subclass names the paths and headers, and translates."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable, Mapping, Set
from contextlib import aclosing, asynccontextmanager, suppress
from typing import Annotated, ClassVar

import msgspec
from msgspec import Meta
from msgspec.structs import force_setattr

from agents.addresses import clean_key, clean_proxy, clean_url, token_header
from agents.components import Address, Connector, Proxy, Secret, Silence
from agents.connectors import http, images
from agents.connectors.bodies import Json
from agents.connectors.events import MAX_EVENT_BYTES, parse
from agents.connectors.reader import Reader
from agents.errors import BackendError, Cause
from agents.parts import Image
from agents.pipeline import Request, Stream
from agents.translation import translatable as _
from agents.updates import Notice

Encoder = Callable[[Request, Set[str]], Json]
"""Gives the body of a request, without the extras that are named."""

ApiKey = Annotated[Secret, Meta(title=_("API key"), description=_("A server of your own may need none."))]

REPLAY = "replay"
LISTING_TIMEOUT = 20
_END_SECONDS = 0.05
_MANY_MESSAGES = 500  # Encoding more than this, or any image, would stall the event loop.

_refused: dict[str, frozenset[str]] = {}
"""The extras that a model does not take, by the origin of its requests."""


class Endpoint(Connector, frozen=True, kw_only=True):
    reader: ClassVar[type[Reader]]
    image_types: ClassVar[tuple[str, ...]] = images.WEB_TYPES
    takes_image_urls: ClassVar[bool] = True
    extras: ClassVar[Mapping[str, str]] = {}
    """What Parley does in a request unasked, each with the words in which a server refuses it.

    Nothing tells which models and gateways take these, so a refused request is sent again without. `REPLAY` is the
    model's own earlier reasoning.
    """

    base_url: Annotated[Address, Meta(title=_("Base URL"), description=_("The API's address. It usually ends in /v1."))]
    api_key: ApiKey = ""
    timeout: Silence = 600.0
    proxy: Proxy = ""

    def __post_init__(self) -> None:
        force_setattr(self, "base_url", clean_url("base_url", self.mended(self.base_url.strip()), "https://host/v1"))
        force_setattr(self, "proxy", clean_proxy(self.proxy))
        force_setattr(self, "api_key", clean_key("api_key", self.api_key))

    def mended(self, url: str) -> str:
        """People paste a whole endpoint from a vendor's example."""
        return re.sub(r"(?<=[^/])(/chat/completions|/responses|/messages|/models)?/*$", "", url, count=1)

    def headers(self, without: Set[str]) -> dict[str, str]:
        return token_header("Authorization", self.api_key)

    def path(self, model: str) -> str:
        raise NotImplementedError

    async def encoder(self, request: Request) -> Encoder:
        raise NotImplementedError

    def explained(self, error: BackendError) -> BackendError:
        """A subclass may know better what went wrong."""
        return error

    async def prepare(self) -> None:
        await http.connect(self.base_url, self.proxy)

    async def __call__(self, request: Request) -> Stream:
        if has_images := any(isinstance(part, Image) for message in request.messages for part in message.parts):
            request, notices = await images.for_backend(request, self.image_types, by_url=self.takes_image_urls)
            for notice in notices:
                yield notice
        encode, origin = await self.encoder(request), request.origin
        without, is_large = _refused.get(origin, frozenset()), has_images or len(request.messages) > _MANY_MESSAGES
        while True:
            arguments, accepted = (encode, request, without), False
            payload = await asyncio.to_thread(_payload, *arguments) if is_large else _payload(*arguments)
            try:
                async with self.exchange(self.path(request.model), payload, without) as body:
                    accepted = True
                    if without:
                        _refused[origin] = without - {REPLAY}
                    async with aclosing(self.reader(request).stream(body)) as updates:
                        async for update in updates:
                            yield update
                    await _read_to_the_end(body)
                return
            except BackendError as error:
                if accepted or error.cause not in (Cause.REJECTED, Cause.NOT_FOUND):
                    raise
                if extra := self._refused_extra(error, without):
                    without |= {extra}
                elif unlinked := images.without_refused_links(request, error):
                    request = unlinked
                    yield Notice(_("The backend could not fetch a linked image, so the model got none of them."))
                else:
                    raise

    async def fetch[T](self, path: str, decoder: msgspec.json.Decoder[T], payload: bytes | None = None) -> T:
        """An answer that is not streamed."""
        data = bytearray()
        async with self.exchange(path, payload, self.extras.keys()) as body:
            async for chunk in body:
                data += chunk
                if len(data) > MAX_EVENT_BYTES:
                    raise BackendError(Cause.UNREADABLE, f"The answer is larger than {MAX_EVENT_BYTES >> 20} MB.")
            return parse(bytes(data), decoder)

    async def post[T](self, path: str, decoder: msgspec.json.Decoder[T], request: Request, body: Json) -> T:
        """The same for a call that a run makes, whose trace gets the body."""
        payload = msgspec.json.encode(body)
        if request.step:
            request.step.note_sent(payload)
        return await self.fetch(path, decoder, payload)

    @asynccontextmanager
    async def exchange(
        self, path: str, payload: bytes | None, without: Set[str]
    ) -> AsyncIterator[AsyncIterator[bytes]]:
        client = await http.connect(self.base_url, self.proxy)
        silence = self.timeout if payload else min(self.timeout, LISTING_TIMEOUT)
        try:
            async with http.call(client, path, self.headers(without), payload, silence) as body:
                yield body
        except BackendError as error:
            error.detail = self.without_secrets(error.detail)
            raise self.explained(error) from None

    def _refused_extra(self, error: BackendError, without: Set[str]) -> str | None:
        named = (name for name, words in self.extras.items() if re.search(words, error.detail, re.IGNORECASE))
        return next((name for name in named if name not in without), None)


async def _read_to_the_end(body: AsyncIterator[bytes]) -> None:
    """A body's end may come a moment after its last event. Without it, the connection cannot be used again."""
    with suppress(Exception):
        async with asyncio.timeout(_END_SECONDS):
            async for _chunk in body:
                pass


def _payload(encode: Encoder, request: Request, without: Set[str]) -> bytes:
    if REPLAY in without:
        request = request.replace(messages=tuple(message.unsigned() for message in request.messages))
    payload = msgspec.json.encode(encode(request, without))
    if request.step:
        request.step.note_sent(payload)
    return payload
