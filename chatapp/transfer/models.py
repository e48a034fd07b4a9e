from collections.abc import Iterator
from datetime import timedelta
from typing import Any, Self
from uuid import uuid4

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from chatapp.conversations.models import Conversation, StoredFile, discard
from chatapp.transfer.limits import printable

SILENCE = timedelta(seconds=90)  # Longer than one image can take.
UPLOAD_LIFETIME = timedelta(days=1)
REPORT_LIFETIME = timedelta(days=30)


class State(models.TextChoices):
    UPLOADING = "uploading"
    WAITING = "waiting"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"


class ImportQuerySet(models.QuerySet["Import"]):
    def under_way(self) -> Self:
        return self.filter(state__in=[State.WAITING, State.RUNNING])

    def stalled(self) -> Self:
        return self.filter(state=State.RUNNING, heard_at__lt=timezone.now() - SILENCE)

    def abandoned(self) -> Self:
        now = timezone.now()
        return self.filter(
            Q(state=State.UPLOADING, heard_at__lt=now - UPLOAD_LIFETIME) | Q(heard_at__lt=now - REPORT_LIFETIME)
        )


class Import(models.Model):
    """One import: its upload, its progress and its report. Deleting the row stops it."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="imports")
    name = models.CharField(max_length=255)
    state = models.CharField(max_length=10, choices=State, default=State.UPLOADING)
    heard_at = models.DateTimeField(default=timezone.now, db_index=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    bytes_left = models.PositiveBigIntegerField(default=0, help_text="Of those that the upload announced.")
    percent = models.PositiveSmallIntegerField(default=0)
    added = models.PositiveIntegerField(default=0)
    extended = models.PositiveIntegerField(default=0)
    known = models.PositiveIntegerField(default=0)
    failure = models.TextField(blank=True)

    objects = ImportQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Import {self.pk}"

    @property
    def is_under_way(self) -> bool:
        return self.state in (State.WAITING, State.RUNNING)

    @property
    def summary(self) -> str:
        said = [
            ngettext("Imported %(count)d conversation.", "Imported %(count)d conversations.", self.added)
            % {"count": self.added}
        ]
        if self.extended:
            said.append(_("Added to: %(count)d.") % {"count": self.extended})
        if self.known:
            said.append(_("Already here: %(count)d.") % {"count": self.known})
        return " ".join(said)

    def notes_in_order(self) -> models.QuerySet[Note]:
        """What concerns the whole export comes first."""
        notes = self.notes.exclude(conversation__is_deleted=True).select_related("conversation")
        return notes.alias(is_single=Q(conversation__isnull=False)).order_by("is_single", "pk")

    def report(self) -> Iterator[str]:
        yield self.summary
        for note in self.notes_in_order():
            yield f"- {printable(note.conversation.title)}: {note.text}" if note.conversation else f"- {note.text}"


class Note(models.Model):
    """Something that an import could not keep. It goes with its conversation, whose files it may name."""

    job = models.ForeignKey(Import, models.CASCADE, related_name="notes")
    conversation = models.ForeignKey(Conversation, models.CASCADE, null=True, related_name="+")
    text = models.TextField()

    def __str__(self) -> str:
        return f"Note {self.pk}"


class Slice(StoredFile):
    """Some bytes of an uploaded file. They are in the site's storage, since each may reach another node."""

    job = models.ForeignKey(Import, models.CASCADE, related_name="slices", db_index=False)
    number = models.PositiveIntegerField(help_text="Of its file, among those of the upload.")
    name = models.CharField(max_length=200)
    start = models.PositiveBigIntegerField()
    end = models.PositiveBigIntegerField()
    file = models.FileField(upload_to="imports")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "number", "start"], name="one_slice_per_place")]

    def __str__(self) -> str:
        return f"Slice {self.pk}"


@receiver(post_delete, sender=Slice)
def delete_file(instance: Slice, **kwargs: Any) -> None:
    discard(instance.file)
