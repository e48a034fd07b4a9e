"""The queue of a backend that takes only so many calls at once. It is in the database, so all processes share it."""

import asyncio
import contextvars
import logging
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from uuid import UUID, uuid4

from django.db import Error, transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from agents import Handler, Progress, Request, Stream
from chatapp import database
from chatapp.catalog.models import Backend
from chatapp.usage.models import LEASE, Ticket, lease_end

POLL_SECONDS = 0.25
"""How soon a place that another process has left is taken. One that this process has left is taken at once."""

logger = logging.getLogger(__name__)


@dataclass
class Place:
    user_id: int
    is_running: bool = False
    ahead: int | None = None
    moved: asyncio.Event = field(default_factory=asyncio.Event)


async def wait_turn(backend: str, user_id: int, request: Request, call_next: Handler) -> Stream:
    line = _lines.get((asyncio.get_running_loop(), backend)) or Line(backend)
    line.places[call := uuid4()] = place = Place(user_id)
    line.changed.set()
    try:
        while await place.moved.wait() and not place.is_running:
            place.moved.clear()
            yield Progress(_label(place.ahead or 0))
        if place.ahead is not None:
            yield Progress("")
        async with aclosing(call_next(request)) as stream:
            async for update in stream:
                yield update
    finally:
        del line.places[call]
        database.write_behind(Ticket.objects.filter(call=call).delete)
        line.changed.set()


class Line:
    """This process's calls at one backend. While there are any, a task keeps their tickets."""

    def __init__(self, backend: str) -> None:
        self.places: dict[UUID, Place] = {}
        self.changed = asyncio.Event()
        self._backend, self._key = backend, (asyncio.get_running_loop(), backend)
        self._keeping = asyncio.create_task(self._keep(), context=contextvars.Context())
        _lines[self._key] = self

    async def _keep(self) -> None:
        try:
            while self.places:
                self.changed.clear()
                try:
                    self._move(await database.write(advance, self._backend, self.places.copy()))
                except Error as error:
                    logger.warning("A queue is waiting for the database: %s", error)
                is_waiting = not all(place.is_running for place in self.places.values())
                with suppress(TimeoutError):
                    await asyncio.wait_for(self.changed.wait(), POLL_SECONDS if is_waiting else LEASE.seconds / 5)
        finally:
            del _lines[self._key]

    def _move(self, order: dict[UUID, int | None]) -> None:
        for call, ahead in order.items():
            if (place := self.places.get(call)) and not place.is_running and (ahead is None or ahead != place.ahead):
                place.is_running, place.ahead = ahead is None, place.ahead if ahead is None else ahead
                place.moved.set()


_lines: dict[tuple[asyncio.AbstractEventLoop, str], Line] = {}


@transaction.atomic
def advance(backend: str, places: dict[UUID, Place]) -> dict[UUID, int | None]:
    """Give these calls tickets, and let in as many as there is room for. How many are ahead of each that must wait."""
    limit = Backend.objects.select_for_update().filter(slug=backend).values_list("concurrency", flat=True).first()
    tickets, now = Ticket.objects.filter(backend=backend), timezone.now()
    tickets.filter(call__in=places, expires_at__lt=now + LEASE * 0.8).update(expires_at=lease_end())
    tickets.filter(expires_at__lt=now).delete()
    queue = list(tickets.order_by("pk"))
    known, first_new = {ticket.call for ticket in queue}, len(queue)
    for call, place in places.items():
        if call not in known:
            turn = _next_round(queue, place.user_id)
            queue.append(
                Ticket(call=call, backend=backend, user_id=place.user_id, round=turn, is_running=place.is_running)
            )
    Ticket.objects.bulk_create(queue[first_new:])
    waiting = sorted((ticket for ticket in queue if not ticket.is_running), key=lambda ticket: ticket.round)
    room = max(limit - (len(queue) - len(waiting)), 0) if limit else len(waiting)
    tickets.filter(call__in=[ticket.call for ticket in waiting[:room]]).update(is_running=True)
    return {ticket.call: None for ticket in queue} | {ticket.call: at for at, ticket in enumerate(waiting[room:])}


def _next_round(queue: list[Ticket], user_id: int) -> int:
    """After the round that is being served, and after this person's own calls. Many calls delay only their sender."""
    running = [ticket.round for ticket in queue if ticket.is_running]
    current = max(running) if running else min((ticket.round - 1 for ticket in queue), default=0)
    return max([current, *(ticket.round for ticket in queue if ticket.user_id == user_id)]) + 1


def _label(ahead: int) -> str:
    if not ahead:
        return _("The model is busy. You are next in the queue.")
    label = ngettext(
        "The model is busy. %(count)d call is ahead of you in the queue.",
        "The model is busy. %(count)d calls are ahead of you in the queue.",
        ahead,
    )
    return label % {"count": ahead}
