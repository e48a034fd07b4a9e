"""Our scripts and styles, gzipped. ServeStatic sends a compressed file only if a build step has made one."""

import gzip
from collections.abc import Awaitable, Callable
from pathlib import Path

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.decorators import async_only_middleware

Handler = Callable[[HttpRequest], Awaitable[HttpResponseBase]]

_ROOT = Path(__file__).parent / "static"
_TYPES = {".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8"}


@async_only_middleware
def compressed(get_response: Handler) -> Handler:
    files = {
        f"{settings.STATIC_URL}{path.relative_to(_ROOT).as_posix()}": (gzip.compress(path.read_bytes()), media_type)
        for suffix, media_type in _TYPES.items()
        for path in ([] if settings.DEBUG else _ROOT.rglob(f"*{suffix}"))
    }
    caching = {"Cache-Control": f"max-age={settings.SERVESTATIC_MAX_AGE}, public", "Vary": "Accept-Encoding"}

    async def middleware(request: HttpRequest) -> HttpResponseBase:
        if request.path not in files or "gzip" not in request.headers.get("Accept-Encoding", ""):
            return await get_response(request)
        body, media_type = files[request.path]
        return HttpResponse(
            body, media_type, headers={**caching, "Content-Encoding": "gzip", "Content-Length": len(body)}
        )

    return middleware
