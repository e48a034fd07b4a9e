from collections.abc import Iterable
from datetime import timedelta
from hashlib import sha256
from typing import Any, Self
from uuid import uuid4

import msgspec
from django.db import models
from django.db.models import Q
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from chatapp.catalog.models import Collection
from chatapp.conversations.erasure import scrub_soon
from chatapp.conversations.models import StoredFile, discard
from chatapp.documents import Passage

LEASE = timedelta(seconds=15)


class State(models.TextChoices):
    WAITING = "waiting", _("Waiting")
    INDEXING = "indexing", _("Indexing")
    READY = "ready", _("Ready")
    FAILED = "failed", _("Cannot be read")


class DocumentQuerySet(models.QuerySet["Document"]):
    def due(self) -> Self:
        """Those that nobody has begun to index, or whose indexer is gone."""
        return self.filter(Q(state=State.WAITING) | Q(state=State.INDEXING, heard_at__lt=timezone.now() - LEASE))

    def under_way(self) -> Self:
        return self.filter(state__in=[State.WAITING, State.INDEXING])

    def index_again(self, **changes: object) -> int:
        """Whoever is indexing one of them loses the claim, and gives up."""
        return self.update(state=State.WAITING, claim=None, percent=0, attempts=0, problem="", **changes)

    def put(self, collection: Collection, name: str, data: bytes, folder: str = "") -> bool:
        """Add a file, or replace the one of its name. False if it is the same: only a failure is then redone."""
        name, digest = Document.clean_name(name), sha256(data).hexdigest()
        same_name = self.filter(collection=collection, name=name)
        if unchanged := same_name.filter(digest=digest).first():
            if folder and unchanged.folder != folder:  # The folder has been moved.
                same_name.update(folder=folder)
            lacks_vectors = unchanged.state == State.READY and unchanged.space != collection.space
            if unchanged.state == State.FAILED or lacks_vectors:
                same_name.index_again()
            return False
        new = Document(collection=collection, name=name, digest=digest, folder=folder)
        with new.storing(file=data):
            if old := same_name.select_for_update().first():
                same_name.index_again(file=new.file.name, digest=digest, folder=folder)
                delete_file(old)
            else:
                new.save()
        return True


class Document(StoredFile):
    id = models.UUIDField(primary_key=True, default=uuid4)
    collection = models.ForeignKey(
        Collection, models.CASCADE, related_name="documents", db_index=False, verbose_name=_("collection")
    )
    name = models.CharField(_("name"), max_length=500)
    file = models.FileField(upload_to="documents")
    digest = models.CharField(max_length=64)
    folder = models.TextField(blank=True, help_text="The folder that it mirrors a file of, if a command added it.")
    state = models.CharField(_("state"), max_length=10, choices=State, default=State.WAITING, db_index=True)
    problem = models.TextField(_("problem"), blank=True)
    percent = models.PositiveSmallIntegerField(default=0)
    passages = models.PositiveIntegerField(_("passages"), default=0)
    space = models.CharField(max_length=250, blank=True, help_text="The collection's, once every passage has a vector.")
    claim = models.UUIDField(null=True, help_text="Only the indexer that holds it may write.")
    heard_at = models.DateTimeField(default=timezone.now)
    attempts = models.PositiveSmallIntegerField(default=0)

    objects = DocumentQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["collection", "name"], name="one_document_per_name")]
        default_permissions = ()  # Those of its collection apply.
        verbose_name = _("document")
        verbose_name_plural = _("documents")

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("document", args=[self.pk])


class Batch(models.Model):
    """As many of a document's passages as are embedded in one call. A row for each would be slow to load.

    A document's new batches become live together, in place of its old ones, and never change.
    """

    # They go with their document by one statement, in `delete_batches`. A cascade would have admin load them all.
    document = models.ForeignKey(Document, models.DO_NOTHING, related_name="batches")
    collection = models.ForeignKey(Collection, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False)
    is_live = models.BooleanField(default=False)
    space = models.CharField(max_length=250, blank=True)
    packed = models.BinaryField()

    class Meta:
        indexes = [models.Index(fields=["collection", "is_live", "id"], name="live_batches")]
        default_permissions = ()
        verbose_name_plural = "batches"

    def __str__(self) -> str:
        return f"Batch {self.pk}"

    @staticmethod
    def pack(passages: Iterable[tuple[Passage, bytes]]) -> bytes:
        return msgspec.msgpack.encode(list(passages))

    @staticmethod
    def unpack(packed: bytes | memoryview) -> list[tuple[Passage, bytes]]:
        """Each passage, with its vector or no bytes."""
        return _decoder.decode(packed)


_decoder = msgspec.msgpack.Decoder(list[tuple[Passage, bytes]])


@receiver(post_delete, sender=Document)
def delete_file(instance: Document, **kwargs: Any) -> None:
    discard(instance.file)
    scrub_soon()


@receiver(post_delete, sender=Document)
def delete_batches(instance: Document, **kwargs: Any) -> None:
    Batch.objects.filter(document=instance.pk).delete()


@receiver(post_save, sender=Collection)
def follow_embedder(instance: Collection, **kwargs: Any) -> None:
    outdated = Q(state=State.INDEXING) | (Q(state=State.READY) & ~Q(space=instance.space))
    instance.documents.filter(outdated).index_again()
