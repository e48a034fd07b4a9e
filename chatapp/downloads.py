"""Responses that a client may take long to read. Meanwhile they hold little memory, and no connection of the pool."""

from collections.abc import Iterator

from asgiref.sync import sync_to_async
from django.core.files import File
from django.core.handlers.asgi import ASGIHandler
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.utils.decorators import async_only_middleware

from chatapp import database, postgres
from chatapp.assets import Handler

SLICE = 256 * 1024


def of_file(file: File[bytes], media_type: str, headers: dict[str, str]) -> HttpResponseBase:
    """It closes the file."""
    if file.size <= SLICE:
        return HttpResponse(_slices(file), media_type, headers=headers)
    headers = {**headers, "Content-Length": str(file.size)}
    return StreamingHttpResponse(database.stream(_slices(file)), media_type, headers=headers)


@async_only_middleware
def releasing(get_response: Handler) -> Handler:
    async def middleware(request: HttpRequest) -> HttpResponseBase:
        response = await get_response(request)
        if not isinstance(response, HttpResponse) or len(response.content) > ASGIHandler.chunk_size:
            await sync_to_async(postgres.release)()
        return response

    return middleware


def _slices(file: File[bytes]) -> Iterator[bytes]:
    with file:
        yield from file.chunks(SLICE)
