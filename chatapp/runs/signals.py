"""Tell live sockets and runs at once of changes that the supervisor would otherwise notice within seconds."""

from functools import partial
from typing import Any

from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.db import transaction
from django.db.models.signals import post_delete, post_save, pre_delete
from django.dispatch import receiver

from chatapp import database
from chatapp.conversations.models import Conversation
from chatapp.conversations.models.conversations import changed, rearranged
from chatapp.rendering import sidebar
from chatapp.runs import groups
from chatapp.runs.models import Run
from chatapp.runs.protocol import Listed, Relisted, Stale


@receiver([post_save, post_delete], sender=User)
def account_changed(instance: User, **kwargs: Any) -> None:
    transaction.on_commit(partial(database.on_loop, groups.request_recheck, instance.pk))


@receiver([pre_delete, post_save], sender=User)
def stop_replies(instance: User, signal: object, **kwargs: Any) -> None:
    """On PostgreSQL this also locks the runs, so that no journal gains a row in the middle of the deletion."""
    if signal is pre_delete or not instance.is_active:
        with transaction.atomic():
            runs = Run.objects.select_for_update(of=["self"]).filter(conversation__owner=instance)
            Run.objects.filter(pk__in=list(runs.values_list("pk", flat=True))).update(stop_requested=True)


@receiver(post_delete, sender=Session)
def session_ended(instance: Session, **kwargs: Any) -> None:
    if user_id := instance.get_decoded().get(SESSION_KEY):
        transaction.on_commit(partial(database.on_loop, groups.request_recheck, user_id))


@receiver(changed)
def conversation_changed(conversation: Conversation, **kwargs: Any) -> None:
    news = Listed(conversation.pk, "" if conversation.is_deleted else sidebar.row(conversation))
    runs = Run.objects.filter(conversation=conversation)
    stopped = list(runs.values_list("pk", flat=True)) if conversation.is_deleted else []
    if stopped:
        runs.update(stop_requested=True)

    async def publish() -> None:
        await groups.tell(conversation.owner_id, news)
        await groups.publish(conversation.owner_id, news.conversation, Stale())
        for run_id in stopped:
            await groups.request_stop(run_id)

    transaction.on_commit(partial(database.on_loop, publish))


@receiver(rearranged)
def list_changed(owner_id: int, **kwargs: Any) -> None:
    transaction.on_commit(partial(database.on_loop, groups.tell, owner_id, Relisted()))
