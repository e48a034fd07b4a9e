"""What is deleted leaves nothing behind."""

import threading
from functools import partial
from typing import Any

from django.conf import settings
from django.db import connection, transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.utils import timezone

from agents.registry import connectors
from chatapp.conversations.models import Attachment, Conversation, RemoteLink, Turn, discard

LOCK_PATIENCE_MS = 100
SLICE = 200

unscrubbed = threading.Event()
"""Set when this process has deleted something whose words may still be in the database's files."""


@transaction.atomic
def erase_some() -> bool:
    """Erase a slice of what has expired, so that no live reply waits long for the database. False if nothing has."""
    expired = Conversation.stored.filter(expires_at__lte=timezone.now()).select_for_update()
    if not (conversation := expired.first()):
        return False
    if conversation.leaf_id:
        conversation.change(is_deleted=True, leaf=None)
    deepest = list(conversation.turns.order_by("-depth").values_list("pk", flat=True)[:SLICE])
    Turn.objects.filter(pk__in=deepest).only("pk").delete()
    if len(deepest) < SLICE:
        conversation.delete()
    return True


@receiver(post_delete, sender=Attachment)
def delete_file(instance: Attachment, **kwargs: Any) -> None:
    discard(instance.file, instance.reading)


@receiver(post_delete, sender=RemoteLink)
def erase_session(instance: RemoteLink, **kwargs: Any) -> None:
    if erase := getattr(connectors.get(instance.link["connector"]), "erase", None):
        transaction.on_commit(partial(erase, instance.link["state"]), robust=True)


@receiver(post_delete, sender=Conversation)
@receiver(post_delete, sender=settings.AUTH_USER_MODEL)
def scrub_soon(**kwargs: Any) -> None:
    transaction.on_commit(unscrubbed.set)


def scrub_log() -> bool:
    """SQLite zeroes deleted rows (`secure_delete`), but its write-ahead log still holds their old pages.

    Emptying the log holds up every writer while it waits for readers, such as a backup. So it gives up quickly, and
    returns False.
    """
    if connection.vendor != "sqlite":
        return True
    with connection.cursor() as cursor:
        (usual,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout={LOCK_PATIENCE_MS}")
        try:
            is_busy, *_ = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        finally:
            cursor.execute(f"PRAGMA busy_timeout={usual}")
    return not is_busy
