"""The question that a run is to answer: a new one, an edit, or one that has been answered before."""

from uuid import UUID

from django.contrib.auth.models import User
from django.utils.translation import gettext as _

from agents import File, Image, Message, Part, Text
from chatapp import statements
from chatapp.catalog.models import Agent
from chatapp.conversations import branches
from chatapp.conversations.models import Conversation, Status, Turn
from chatapp.runs.protocol import RefusalError, Send

MAX_VERSIONS = 200


def asked(user: User, conversation: Conversation, command: Send, answering: list[Agent]) -> Turn:
    """The unsaved turn for a message."""
    original = replaceable(conversation, command.replaces, "user") if command.replaces else None
    parts: list[Part] = [part for part in original.message.parts if not isinstance(part, Text)] if original else []
    parts += _attached(user, conversation, command, answering)
    if command.text.strip():
        parts.append(Text(command.text))
    if not parts:
        raise RefusalError(_("There is nothing to send."))
    message = Message("user", tuple(parts), "user", command.id)
    if not original:
        return Turn.after(conversation.leaf, conversation, message, Status.COMPLETE)
    if not original.depth:  # The title must not keep words that were edited away, and show them in a shared link.
        conversation.retitle(Conversation.title_from(command.text), original.message.text)
    return branches.as_newest([Turn.after(original.parent, conversation, message, Status.COMPLETE)])[0]


def round_to(reply: Turn) -> list[Turn]:
    """The question, and its replies up to this one. An import may begin with a reply."""
    turns = [reply]
    while turns[-1].message.role != "user":
        if not (parent := turns[-1].parent):
            raise RefusalError(_("This reply answers no question, so it cannot be written again."))
        turns.append(parent)
    return turns[::-1]


def replaceable(conversation: Conversation, turn_id: UUID, role: str) -> Turn:
    turn = conversation.turns.select_related("parent").filter(pk=turn_id).first()
    if not turn or turn.message.role != role:
        raise RefusalError(_("That message is not in this conversation. Reload the page."))
    if conversation.turns.filter(depth=turn.depth, parent=turn.parent_id).count() >= MAX_VERSIONS:
        raise RefusalError(_("A message can have up to %(count)d versions.") % {"count": MAX_VERSIONS})
    return turn


def _attached(user: User, conversation: Conversation, command: Send, answering: list[Agent]) -> list[Image | File]:
    if not command.files:
        return []
    unsent = user.attachments.unsent().filter(pk__in=command.files)
    found = unsent.in_bulk()
    if found.keys() != set(command.files):
        raise RefusalError(_("A file is no longer on the server. Remove it and attach it again."))
    parts = [found[pk].as_part() for pk in command.files]
    if any(isinstance(part, Image) for part in parts) and not any(agent.sees for agent in answering):
        problem = _("%(agent)s cannot see images. Remove them, or pick another agent.")
        raise RefusalError(problem % {"agent": answering[0].name})
    unsent.update(conversation=conversation)
    if any(isinstance(part, File) for part in parts):
        conversation.has_files = True
        statements.update(Conversation, conversation.pk, has_files=True)
    return parts
