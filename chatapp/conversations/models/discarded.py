from django.core.files.storage import default_storage
from django.db import models
from django.db.models.fields.files import FieldFile
from django.utils import timezone


class DiscardedFile(models.Model):
    """A file that the server has yet to remove. Being a row, it outlasts a crash and a bucket that does not answer.

    No name is ever used twice, so it does no harm if two nodes remove one.
    """

    name = models.CharField(max_length=100)
    due_at = models.DateTimeField(default=timezone.now, help_text="Later, for one that is still being stored.")

    def __str__(self) -> str:
        return self.name


def discard(*files: FieldFile) -> None:
    DiscardedFile.objects.bulk_create(DiscardedFile(name=file.name) for file in files if file.name)


def remove_discarded() -> None:
    """Raises `OSError`. It is not for the writer's thread, since a bucket may be slow."""
    due = DiscardedFile.objects.filter(due_at__lte=timezone.now())
    # In no order, so that one which cannot be removed does not keep the others.
    while some := list(due.order_by("?").values_list("pk", "name")[:500]):
        removed = []
        try:
            for pk, name in some:
                default_storage.delete(name)
                removed.append(pk)
        finally:
            DiscardedFile.objects.filter(pk__in=removed).delete()
