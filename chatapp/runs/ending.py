"""What is stored when a reply ends."""

from collections.abc import Sequence
from dataclasses import dataclass

from chatapp import statements
from chatapp.conversations.models import Conversation, Turn
from chatapp.conversations.search import index
from chatapp.inspector.recording import Recording


def search_entries(reply: Turn) -> list[index.Row]:
    """The first word has no need of the question's entry, so that is made with its first answer's."""
    assert reply.parent
    turns = [reply] if reply.position or reply.parent.message.role != "user" else [reply.parent, reply]
    return [] if reply.conversation.is_temporary else index.entries(reply.conversation.owner_id, turns)


@dataclass(frozen=True)
class Ending:
    reply: Turn
    """With its whole message and its last status."""
    seq: int
    entries: Sequence[index.Row] = ()
    recording: Recording | None = None
    following: Turn | None = None
    """The next speaker's reply. It begins in the same transaction, so no message can come between the two."""
    leaf: Turn | None = None
    """The reply at which the shown branch is to end from now on, if that changes."""

    def store(self) -> None:
        reply, message = self.reply, self.reply.message
        trace = reply.trace + (self.recording.line if self.recording else "")
        statements.update(Turn, reply.pk, message=message, status=reply.status, trace=trace)
        if self.recording and self.recording.pieces:
            self.recording.pieces.save(reply.conversation_id)
        if self.following:
            Turn.objects.bulk_create([self.following], ignore_conflicts=True)  # A commit may be tried twice.
        if self.leaf:
            statements.update(Conversation, reply.conversation_id, leaf=self.leaf.pk)
        statements.update(Conversation, reply.conversation_id, seq=self.seq)
        if message.calls:  # It may have been indexed when it stopped to wait for approval.
            index.remove([reply])
        index.add(self.entries)
        if isinstance(title := message.metadata.get("title"), str) and reply.parent:
            reply.conversation.retitle(Conversation.title_from(title), reply.parent.message.text)
