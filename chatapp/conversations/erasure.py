"""What is deleted leaves nothing behind."""

from functools import partial
from typing import Any

from django.conf import settings
from django.db import connection, transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver

from agents.registry import connectors
from chatapp.conversations.models import Attachment, Conversation, RemoteLink

LOCK_PATIENCE_MS = 100


@receiver(post_delete, sender=Attachment)
def delete_file(instance: Attachment, **kwargs: Any) -> None:
    transaction.on_commit(partial(instance.file.delete, save=False), robust=True)


@receiver(post_delete, sender=RemoteLink)
def erase_session(instance: RemoteLink, **kwargs: Any) -> None:
    if erase := getattr(connectors.get(instance.link["connector"]), "erase", None):
        transaction.on_commit(partial(erase, instance.link["state"]), robust=True)


@receiver(post_delete, sender=Conversation)
@receiver(post_delete, sender=settings.AUTH_USER_MODEL)
def scrub_soon(instance: object, origin: object, **kwargs: Any) -> None:
    if instance is origin or not isinstance(instance, Conversation):  # Not for each of a user's conversations.
        transaction.on_commit(scrub_log, robust=True)


def scrub_log() -> None:
    """SQLite zeroes deleted rows (`secure_delete`), but its write-ahead log still holds their old pages.

    Emptying the log holds up every writer while it waits for readers, such as a backup. So it gives up quickly, and
    the server tries again every hour.
    """
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            (usual,) = cursor.execute("PRAGMA busy_timeout").fetchone()
            cursor.execute(f"PRAGMA busy_timeout={LOCK_PATIENCE_MS}")
            try:
                cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            finally:
                cursor.execute(f"PRAGMA busy_timeout={usual}")
