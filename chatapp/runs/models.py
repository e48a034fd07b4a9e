"""A run is the writing of one reply. Its rows exist only for as long as that takes."""

import os
import socket
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import Self

import msgspec
from django.db import models, transaction
from django.utils import timezone

from agents import Message, Update, calls, fold
from agents.parts import dump, load
from chatapp import database
from chatapp.conversations.models import Conversation, Status, Turn
from chatapp.conversations.search import index
from chatapp.inspector.recording import Recording

LEASE = timedelta(seconds=15)
HOST = socket.gethostname()


def lease_end() -> datetime:
    return timezone.now() + LEASE


class RunQuerySet(models.QuerySet["Run"]):
    def expired(self) -> Self:
        return self.filter(expires_at__lt=timezone.now())

    def left_behind(self) -> Self:
        """Runs of this machine's dead processes, which need not wait for their leases. Ask before starting any."""
        pids = set(self.filter(host=HOST).values_list("pid", flat=True))
        return self.filter(host=HOST, pid__in=[pid for pid in pids if pid == os.getpid() or not _is_alive(pid)])


class Run(models.Model):
    conversation = models.OneToOneField(Conversation, models.CASCADE, related_name="run")
    reply = models.OneToOneField(Turn, models.CASCADE, related_name="+")
    host = models.CharField(max_length=255)
    pid = models.PositiveIntegerField()
    expires_at = models.DateTimeField(default=lease_end)
    stop_requested = models.BooleanField(default=False)

    objects = RunQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Run {self.pk}"

    @classmethod
    def begin(cls, reply: Turn) -> Self:
        return cls.objects.create(conversation_id=reply.conversation_id, reply=reply, host=HOST, pid=os.getpid())

    def search_entries(self, message: Message) -> list[index.Row]:
        """For `end`. The first word has no need of the question's, so that is indexed with its first answer."""
        reply, conversation = self.reply, self.reply.conversation
        reply.message = message
        assert reply.parent
        turns = [reply] if reply.position else [reply.parent, reply]
        return [] if conversation.is_temporary else index.entries(conversation.owner_id, turns)

    @transaction.atomic
    def end(
        self,
        message: Message,
        status: Status,
        seq: int,
        entries: Sequence[index.Row] = (),
        recording: Recording | None = None,
    ) -> bool:
        """Replace the journal by the whole reply. False if the run has been ended or deleted by someone else."""
        if not Run(pk=self.pk).delete()[0]:  # Deleting `self` would cost it its id, even if the commit then failed.
            return False
        trace = self.reply.trace + (recording.line if recording else "")
        database.update(Turn, self.reply_id, message=message, status=status, trace=trace)
        if recording and recording.pieces:
            recording.pieces.save(self.conversation_id)
        database.update(Conversation, self.conversation_id, seq=seq)
        if message.calls:  # It may have been indexed when it stopped to wait for approval.
            index.remove([self.reply])
        index.add(entries)
        if isinstance(title := message.metadata.get("title"), str) and self.reply.parent:
            self.reply.conversation.retitle(Conversation.title_from(title), self.reply.parent.message.text)
        return True

    @transaction.atomic
    def interrupt(self) -> None:
        """End a run whose process is gone, with every word that it had stored."""
        # The lock makes a writer that is only slow fail, where it might add words that this fold would miss.
        if Run.objects.select_for_update().filter(pk=self.pk).exists():
            updates, seq = read_journal(self.reply)
            message = calls.close(fold(self.reply.message, updates))
            self.end(message, Status.INTERRUPTED, max(seq, self.conversation.seq) + 1, self.search_entries(message))


class Entry(models.Model):
    """One event of a run: the updates that were committed together. Its foreign key shuts out a stale writer."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="entries", db_index=False)
    seq = models.PositiveIntegerField()
    updates = models.TextField()

    class Meta:
        verbose_name_plural = "entries"
        # A commit can succeed and still report an error. Trying it again must not store its words twice.
        constraints = [models.UniqueConstraint(fields=["run", "seq"], name="one_entry_per_event")]

    def __str__(self) -> str:
        return f"Entry {self.seq} of run {self.run_id}"

    @classmethod
    def of(cls, run: Run, seq: int, updates: Iterable[Update]) -> Self:
        return cls(None, run.pk, seq, msgspec.json.encode([dump(update) for update in updates]).decode())


def read_journal(reply: Turn) -> tuple[list[Update], int]:
    """The stored updates of a live reply, and the number of the last event among them."""
    rows = list(Entry.objects.filter(run__reply=reply).order_by("seq").values_list("seq", "updates"))
    return [load(stored) for _, text in rows for stored in msgspec.json.decode(text)], rows[-1][0] if rows else 0


def _is_alive(pid: int) -> bool:
    try:
        if os.name == "posix":  # Elsewhere signal 0 is not a mere question.
            os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True
