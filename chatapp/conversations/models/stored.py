import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import cast
from uuid import uuid4

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import DatabaseError, models, transaction
from django.utils import timezone

from chatapp import postgres
from chatapp.conversations.models.discarded import DiscardedFile

TIME_TO_STORE = timedelta(hours=1)


class StoredFile(models.Model):
    """A row that stands for a file in the site's storage: an attachment, a document, or a slice of an upload."""

    name: models.CharField[str, str]
    file: models.FileField

    class Meta:
        abstract = True

    @classmethod
    def clean_name(cls, name: str) -> str:
        """macOS spells an accent in a file's name as two characters. A name that is too long keeps its ending."""
        length = cast("models.CharField[str, str]", cls._meta.get_field("name")).max_length or 0
        return "".join(filter(str.isprintable, unicodedata.normalize("NFC", name)))[-length:] or "file"

    def read(self) -> bytes:
        with default_storage.open(str(self.file.name)) as file:
            return bytes(file.read())

    @contextmanager
    def storing(self, **contents: bytes) -> Iterator[None]:
        """Write a new file for each of these fields. The block is a transaction, which has to save their names.

        The files count as discarded until it commits, so neither a failure nor a crash leaves one that no row names.
        """
        names = {field: getattr(self, field).field.generate_filename(self, uuid4().hex) for field in contents}
        due_at = timezone.now() + TIME_TO_STORE
        noted = DiscardedFile.objects.bulk_create(DiscardedFile(name=name, due_at=due_at) for name in names.values())
        pending = DiscardedFile.objects.filter(pk__in=[row.pk for row in noted])
        postgres.release()
        try:
            for field, data in contents.items():
                setattr(self, field, default_storage.save(names[field], ContentFile(data)))
            with transaction.atomic():
                yield
                pending.delete()
        except Exception:
            with suppress(DatabaseError):  # They then go when their time is up.
                pending.update(due_at=timezone.now())
            raise
