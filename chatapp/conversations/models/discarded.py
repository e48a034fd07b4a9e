from django.core.files.storage import default_storage
from django.db import models
from django.db.models.fields.files import FieldFile


class DiscardedFile(models.Model):
    """A file that the server has yet to remove. Being a row, it outlasts a crash and a bucket that does not answer.

    No name is ever used twice, so it does no harm if two nodes remove one.
    """

    name = models.CharField(max_length=100)

    def __str__(self) -> str:
        return self.name


def discard(*files: FieldFile) -> None:
    DiscardedFile.objects.bulk_create(DiscardedFile(name=file.name) for file in files if file.name)


def remove_discarded() -> None:
    """Raises `OSError`. It is not for the writer's thread, since a bucket may be slow."""
    while some := dict(DiscardedFile.objects.values_list("pk", "name")[:100]):
        for name in some.values():
            default_storage.delete(name)
        DiscardedFile.objects.filter(pk__in=some).delete()
