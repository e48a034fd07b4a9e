"""Tell live sockets and runs at once of changes that the supervisor would otherwise notice within seconds."""

from functools import partial
from typing import Any

from asgiref.sync import async_to_sync
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.db import transaction
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver

from chatapp.conversations.models import Conversation
from chatapp.runs import groups
from chatapp.runs.protocol import Stale


@receiver([post_save, post_delete], sender=User)
def account_changed(instance: User, **kwargs: Any) -> None:
    transaction.on_commit(partial(async_to_sync(groups.request_recheck), instance.pk))


@receiver(post_delete, sender=Session)
def session_ended(instance: Session, **kwargs: Any) -> None:
    if user_id := instance.get_decoded().get(SESSION_KEY):
        transaction.on_commit(partial(async_to_sync(groups.request_recheck), user_id))


@receiver(post_delete, sender=Conversation)
def conversation_deleted(instance: Conversation, origin: object, **kwargs: Any) -> None:
    if instance is origin:  # A user who is deleted has no page left to tell.
        transaction.on_commit(partial(async_to_sync(groups.publish), instance.owner_id, instance.pk, Stale()))
