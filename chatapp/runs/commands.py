"""What the page can ask for. The socket and the HTTP view both come here."""

import asyncio
import logging
from contextlib import suppress

from django.contrib.auth.models import User
from django.db import DatabaseError
from django.utils.translation import gettext as _

from chatapp import database
from chatapp.conversations import branches
from chatapp.conversations.models import Conversation, Turn
from chatapp.runs import allowance, groups, node
from chatapp.runs.models import Run
from chatapp.runs.opening import Opening, open_run
from chatapp.runs.protocol import (
    Accepted,
    Command,
    Current,
    Decide,
    Follow,
    Frame,
    Later,
    Malformed,
    Receipt,
    Refused,
    Retry,
    Send,
    Stop,
    Switch,
)
from chatapp.runs.runner import Runner
from chatapp.runs.snapshots import catch_up

logger = logging.getLogger(__name__)
starting: set[asyncio.Task[Frame]] = set()
_opening = asyncio.Semaphore(4)  # In a rush of new messages, the words of live replies must not queue behind them all.


async def execute(user: User, command: Command) -> Frame:
    try:
        allowance.charge(user.pk, answer := await _execute(user, command))
    except database.OUTAGE as error:
        logger.warning("A command is waiting for the database: %s", error)
        return Later(_("The server cannot use its database just now. Trying again; nothing you type is lost."))
    return answer


async def _execute(user: User, command: Command) -> Frame:
    match command:
        case Send() | Retry() | Decide() if node.draining.is_set():
            return Later()
        case Send() | Retry() | Decide():
            starting.add(task := asyncio.create_task(_start(user, command)))
            task.add_done_callback(starting.discard)
            # A caller that hangs up between the commit and the start must not leave a run that nobody writes.
            return await asyncio.shield(task)
        case Stop():
            return await _stop(user, command)
        case Switch():
            return await database.render(_switch, user, command)
        case Follow():
            return await database.render(catch_up, user, command.conversation, command.seq)
        case Receipt():
            return Refused("A receipt belongs on the socket that sent it.")
        case Malformed(problem):
            return Refused(f"That is not a command: {problem}")


async def _start(user: User, command: Send | Retry | Decide) -> Frame:
    try:
        async with _opening:
            outcome = await database.write(open_run, user, command)
    except database.OUTAGE:  # A commit can succeed and still fail to say so.
        raise
    except DatabaseError:
        logger.exception("A message could not be stored.")
        return Refused(_("The server could not store your message. Try again in a moment."), command.id)
    if not isinstance(outcome, Opening):
        return outcome
    Runner(outcome)
    return Accepted(command.id, outcome.event.seq)


async def _stop(user: User, command: Stop) -> Frame:
    """Stored as well as published: whoever holds the run looks again each time it renews its lease."""
    if run_id := await database.write(_mark_stopped, user, command):
        await groups.request_stop(run_id)
    return Current()


def _mark_stopped(user: User, command: Stop) -> int | None:
    if not (turn := Turn.objects.filter(pk=command.turn, conversation__owner=user).defer("trace").first()):
        return None
    runs = Run.objects.filter(conversation=turn.conversation_id, since__lte=turn.message.time)
    if run_id := runs.values_list("pk", flat=True).first():
        Run.objects.filter(pk=run_id).update(stop_requested=True)
    return run_id


def _switch(user: User, command: Switch) -> Frame:
    """While a reply is being written, the answer is the branch that is shown already."""
    turn = Turn.objects.filter(pk=command.turn, conversation=command.conversation, conversation__owner=user).first()
    if turn:
        with suppress(branches.BusyError, Conversation.DoesNotExist):
            branches.show(turn)
    return catch_up(user, command.conversation, command.seq, at=turn)
