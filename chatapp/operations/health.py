"""What a balancer or an orchestrator asks a node."""

import asyncio

from django.contrib.auth.decorators import login_not_required
from django.db import Error
from django.http import HttpRequest, HttpResponse

from chatapp import database
from chatapp.runs import node
from chatapp.runs.models import Run

PATIENCE = 3


@login_not_required
async def alive(request: HttpRequest) -> HttpResponse:
    return _answer("ok")


@login_not_required
async def ready(request: HttpRequest) -> HttpResponse:
    """Redis and the bucket are not asked: people can chat without them, and every node would be taken out at once."""
    if node.draining.is_set():
        return _answer("draining", 503)
    try:
        await asyncio.wait_for(database.read(Run.objects.exists), PATIENCE)
    except Error, TimeoutError:
        return _answer("no database", 503)
    return _answer("ok")


def _answer(text: str, status: int = 200) -> HttpResponse:
    return HttpResponse(text, "text/plain", status, headers={"Cache-Control": "no-store"})
