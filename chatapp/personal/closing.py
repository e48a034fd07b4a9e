"""Deleting an account with all that it holds."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from chatapp.conversations.models import Conversation, Turn
from chatapp.personal.models import Profile

AT_ONCE = 1000


def leaves_no_admin(users: Iterable[User]) -> bool:
    admins = set(User.objects.filter(is_superuser=True, is_active=True))
    return bool(admins) and admins <= set(users)


@transaction.atomic
def close(user: User) -> None:
    """One transaction for a large account would hold up everyone's replies. It is shut now, and erased in slices."""
    if not Turn.objects.filter(conversation__owner=user)[AT_ONCE:].exists():
        user.delete()
        return
    user.is_active = False
    user.set_unusable_password()
    user.save()
    Profile(user=user, is_closing=True).save()
    Conversation.stored.filter(owner=user).update(is_deleted=True, expires_at=timezone.now())


def emptied() -> QuerySet[User]:
    erasing = Conversation.stored.filter(expires_at__isnull=False).values("owner")
    return User.objects.filter(profile__is_closing=True).exclude(pk__in=erasing)
