"""What is deleted leaves nothing behind, however the deletion came about."""

from functools import partial
from typing import Any

from django.db import connection, transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver

from chatapp.conversations.models import Attachment, Conversation


@receiver(post_delete, sender=Attachment)
def delete_file(instance: Attachment, **kwargs: Any) -> None:
    transaction.on_commit(partial(instance.file.delete, save=False), robust=True)


@receiver(post_delete, sender=Conversation)
def scrub_log(**kwargs: Any) -> None:
    """SQLite zeroes deleted rows (`secure_delete`), but its write-ahead log still holds their old pages."""
    if connection.vendor == "sqlite":
        transaction.on_commit(_truncate_log, robust=True)


def _truncate_log() -> None:
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
