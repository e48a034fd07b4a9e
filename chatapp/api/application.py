"""The API as an ASGI application of its own. It has no use for Django's sessions and middleware, nor for their cost."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import Any

from django.contrib.auth.models import User

from chatapp import database
from chatapp.api import access
from chatapp.api.completions import complete
from chatapp.api.errors import ApiError, explained
from chatapp.api.response import Response, Send
from chatapp.runs import node

Receive = Callable[[], Awaitable[dict[str, Any]]]

PREFIX = "/v1/"
ROUTES = {"models": "GET", "models/NAME": "GET", "chat/completions": "POST"}
MAX_AT_ONCE = 256

_under_way: Counter[int] = Counter()


async def application(scope: dict[str, Any], receive: Receive, send: Send) -> None:
    response, user = Response(send), None
    try:
        route, slug = _route(scope)
        user = await database.read(access.caller, dict(scope["headers"]).get(b"authorization", b"").decode("latin-1"))
        if route == "chat/completions":
            await _complete(user, receive, response)
        elif slug:
            await response.json(await database.read(access.model, user, slug))
        else:
            await response.json({"object": "list", "data": await database.read(access.models, user)})
    except Exception as error:
        await response.fail(explained(error, to_staff=bool(user and user.is_staff)))


def _route(scope: dict[str, Any]) -> tuple[str, str]:
    path = scope["path"].removeprefix(PREFIX).rstrip("/")
    route, slug = ("models/NAME", path.partition("/")[2]) if path.startswith("models/") else (path, "")
    if route not in ROUTES:
        raise ApiError("Parley serves /v1/models and /v1/chat/completions only.", status=404, code="unknown_url")
    if scope["method"] != ROUTES[route]:
        raise ApiError(f"Use {ROUTES[route]} here.", status=405, code="method_not_supported")
    return route, slug


async def _complete(user: User, receive: Receive, response: Response) -> None:
    """A caller that hangs up stops the run."""
    if node.draining.is_set():
        raise ApiError("This node is restarting. Send the request again.", status=503, code="restarting")
    if _under_way[user.pk] >= MAX_AT_ONCE:
        raise ApiError(f"You can have {MAX_AT_ONCE} requests at once.", status=429, code="too_many_requests", wait=1)
    _under_way[user.pk] += 1
    try:
        pieces = [await receive()]
        while pieces[-1].get("more_body"):
            pieces.append(await receive())
        if pieces[-1]["type"] == "http.disconnect":
            return
        work = asyncio.create_task(complete(user, b"".join([piece.get("body", b"") for piece in pieces]), response))
        pieces.clear()
        hung_up = asyncio.ensure_future(receive())
        try:
            await asyncio.wait([work, hung_up], return_when=asyncio.FIRST_COMPLETED)
        finally:
            hung_up.cancel()
            work.cancel()
        await asyncio.wait([work])
        if not work.cancelled():
            work.result()
    finally:
        _under_way[user.pk] -= 1
