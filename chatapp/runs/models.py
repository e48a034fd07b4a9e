"""A run is the writing of a reply, or of a team's replies. Its rows exist only for as long as that takes."""

import os
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Self
from uuid import UUID

import msgspec
from django.db import connection, models, transaction
from django.utils import timezone

from agents import Update, calls, fold
from agents.parts import dump, load
from chatapp import postgres, statements
from chatapp.conversations import branches
from chatapp.conversations.models import Conversation, Status, Turn
from chatapp.runs.ending import Ending, search_entries
from chatapp.usage import interrupted

LEASE = timedelta(seconds=15)
_LOCKS = 0x72756E73 << 32


def lease_end() -> datetime:
    return timezone.now() + LEASE


class RunQuerySet(models.QuerySet["Run"]):
    def expired(self) -> Self:
        return self.filter(expires_at__lt=timezone.now())

    def left_behind(self) -> Self:
        """Runs of dead processes, which need not wait for their leases. Ask before starting any.

        Only with SQLite are all processes known to be this machine's. Containers can share a name and their ids.
        """
        pids = set(self.values_list("pid", flat=True)) if connection.vendor == "sqlite" else ()
        return self.filter(pid__in=[pid for pid in pids if pid == os.getpid() or not _is_alive(pid)])


class Run(models.Model):
    conversation = models.OneToOneField(Conversation, models.CASCADE, related_name="run")
    since = models.DateTimeField(
        help_text="The time of its first reply. A Stop that names an older one is out of date."
    )
    user_id = models.BigIntegerField()
    pid = models.PositiveIntegerField()
    expires_at = models.DateTimeField(default=lease_end)
    stop_requested = models.BooleanField(default=False)

    objects = RunQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Run {self.pk}"

    @classmethod
    def begin(cls, reply: Turn) -> Self:
        run = cls(
            conversation_id=reply.conversation_id,
            since=reply.message.time,
            user_id=reply.conversation.owner_id,
            pid=os.getpid(),
        )
        statements.insert(run)
        return run

    @staticmethod
    def count_of(user_id: int) -> int:
        """It holds until the transaction ends."""
        postgres.lock(_LOCKS + user_id)
        return len(_runs_of(user_id))

    @transaction.atomic
    def end(self, ending: Ending, *, goes_on: bool = False) -> bool:
        """Replace a reply's journal by the whole reply, and end the run unless it `goes_on` with another.

        False if the run has been ended or deleted by someone else.
        """
        if goes_on:
            if not Run.objects.filter(pk=self.pk).update(expires_at=lease_end()):
                return False
            Entry.objects.filter(run=self.pk, reply_id=ending.reply.pk).delete()
        elif statements.delete(Run, id=self.pk):
            statements.delete(Entry, run=self.pk)
        else:
            return False
        ending.store()
        return True

    @transaction.atomic
    def interrupt(self, *, is_own: bool = False) -> bool:
        """End a run whose process is gone or going, with all its stored words. False if it is not that any more."""
        # The lock makes a writer that is only slow fail, where it might add words that this fold would miss.
        locked = Run.objects.select_for_update(skip_locked=True).filter(pk=self.pk).first()
        if not locked or (locked.expires_at > self.expires_at and not is_own):
            return False
        conversation = Conversation.stored.select_related("leaf").get(pk=self.conversation_id)
        updates, seq = read_journal(conversation.pk)
        for reply in branches.abreast(conversation.leaf) if conversation.leaf else ():
            if reply.status == Status.STREAMING:
                if not is_own:  # This process records its calls itself.
                    interrupted.post(conversation.owner_id, reply, updates[reply.pk])
                reply.message, reply.status = calls.close(fold(reply.message, updates[reply.pk])), Status.INTERRUPTED
                Ending(reply, max(seq, conversation.seq) + 1, search_entries(reply)).store()
        Run(pk=self.pk).delete()
        return True


class Entry(models.Model):
    """One event of a run: the updates that were committed together. Its foreign key shuts out a stale writer."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="entries", db_index=False)
    seq = models.PositiveIntegerField()
    reply_id = models.UUIDField()
    updates = models.TextField()

    class Meta:
        verbose_name_plural = "entries"
        # A commit can succeed and still report an error. Trying it again must not store its words twice.
        constraints = [models.UniqueConstraint(fields=["run", "seq"], name="one_entry_per_event")]

    def __str__(self) -> str:
        return f"Entry {self.seq} of run {self.run_id}"

    @classmethod
    def of(cls, run: Run, seq: int, reply_id: UUID, updates: Iterable[Update]) -> Self:
        return cls(None, run.pk, seq, reply_id, msgspec.json.encode([dump(update) for update in updates]).decode())


def read_journal(conversation_id: UUID) -> tuple[dict[UUID, list[Update]], int]:
    """The stored updates of each live reply, and the number of the last event among them."""
    rows = Entry.objects.filter(run__conversation=conversation_id).order_by("seq")
    updates: dict[UUID, list[Update]] = defaultdict(list)
    last = 0
    for seq, reply_id, text in rows.values_list("seq", "reply_id", "updates"):
        updates[reply_id] += map(load, msgspec.json.decode(text))
        last = seq
    return updates, last


@statements.prepared
def _runs_of(user_id: int) -> models.QuerySet[Run, int]:
    return Run.objects.filter(user_id=user_id).values_list("pk", flat=True)


def _is_alive(pid: int) -> bool:
    try:
        if os.name == "posix":  # Elsewhere signal 0 is not a mere question.
            os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True
