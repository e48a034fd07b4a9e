"""What becomes of a reply that is waiting. Both functions run while its conversation is locked."""

from django.utils.translation import gettext as _

from agents import calls
from chatapp.audit import trail
from chatapp.audit.models import Action
from chatapp.conversations.models import Status, Turn
from chatapp.runs.protocol import Decide, RefusalError


def decide(reply: Turn | None, command: Decide, username: str) -> bool:
    """Store the decision and make the reply live again. False if it had been made already, as by another tab."""
    call = next((c for c in reply.message.calls if c.id == command.call), None) if reply else None
    if reply and call and reply.pk == command.turn:
        if call.decided_by:
            if command.allow == (call.state != "denied"):
                return False
            raise RefusalError(
                _("That call has already been denied.") if command.allow else _("That call has already been allowed.")
            )
        if reply.status == Status.WAITING and call in calls.waiting(reply.message):
            reply.message = calls.decide(reply.message, call.id, allow=command.allow, by=username)
            _leave_waiting(reply, Status.STREAMING)
            action = Action.ALLOWED if command.allow else Action.DENIED
            trail.note(username, action, f"agents.{reply.message.name}", tool=call.name)  # Arguments are private.
            return True
    raise RefusalError(_("That call is no longer waiting for approval."))


def abandon(reply: Turn) -> None:
    """The person has gone on without deciding, so the open calls will never run."""
    reply.message = calls.close(reply.message)
    _leave_waiting(reply, Status.STOPPED)


def _leave_waiting(reply: Turn, status: Status) -> None:
    if not Turn.objects.filter(pk=reply.pk, status=Status.WAITING).update(message=reply.message, status=status):
        raise RefusalError(_("The reply changed at the same moment."), busy=True)
    reply.status = status
