"""The question that a run is to answer: a new one, an edit, or one that has been answered before."""

from uuid import UUID

from django.contrib.auth.models import User
from django.utils.translation import gettext as _

from agents import File, Image, Message, Part, Text
from chatapp.catalog.models import Agent
from chatapp.conversations import branches, hearing
from chatapp.conversations.models import Conversation, Status, Turn
from chatapp.runs.protocol import RefusalError, Send

MAX_VERSIONS = 200


def asked(user: User, conversation: Conversation, command: Send, agent: Agent) -> Turn:
    """The unsaved turn for a message."""
    original = _turn(conversation, command.replaces, "user") if command.replaces else None
    parts: list[Part] = [part for part in original.message.parts if not isinstance(part, Text)] if original else []
    parts += _images(user, conversation, command, agent)
    if command.text.strip():
        parts.append(Text(command.text))
    if not parts:
        raise RefusalError(_("There is nothing to send."))
    if not original:
        message = Message("user", tuple(parts), "user", command.id)
        return Turn.after(conversation.leaf, conversation, message, Status.COMPLETE)
    if not original.depth:  # The title must not keep words that were edited away, and show them in a shared link.
        conversation.retitle(Conversation.title_from(command.text), original.message.text)
    # It is still an imported question as far as its files go.
    metadata = {key: value for key, value in original.message.metadata.items() if key == hearing.IMPORTED}
    message = Message("user", tuple(parts), "user", command.id, metadata=metadata)
    return branches.beside(Turn.after(original.parent, conversation, message, Status.COMPLETE))


def answered_by(conversation: Conversation, reply_id: UUID) -> Turn:
    """An import may hold several replies in a row, or begin with one."""
    question = _turn(conversation, reply_id, "assistant").parent
    while question and question.message.role != "user":
        question = question.parent
    if not question:
        raise RefusalError(_("This reply answers no question, so it cannot be written again."))
    return question


def _turn(conversation: Conversation, turn_id: UUID, role: str) -> Turn:
    turn = conversation.turns.select_related("parent").filter(pk=turn_id).first()
    if not turn or turn.message.role != role:
        raise RefusalError(_("That message is not in this conversation. Reload the page."))
    if conversation.turns.filter(depth=turn.depth, parent=turn.parent_id).count() >= MAX_VERSIONS:
        raise RefusalError(_("A message can have up to %(count)d versions.") % {"count": MAX_VERSIONS})
    return turn


def _images(user: User, conversation: Conversation, command: Send, agent: Agent) -> list[Image | File]:
    if not command.images:
        return []
    if not agent.vision:
        raise RefusalError(
            _("%(agent)s cannot see images. Remove them, or pick another agent.") % {"agent": agent.name}
        )
    unsent = user.attachments.unsent().filter(pk__in=command.images)
    found = unsent.in_bulk()
    if found.keys() != set(command.images):
        raise RefusalError(_("An image is no longer on the server. Remove it and attach it again."))
    unsent.update(conversation=conversation)
    return [found[pk].as_part() for pk in command.images]
