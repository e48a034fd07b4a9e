"""A socket outlives the request that opened it, so what let it in has to be checked again."""

from collections.abc import Collection
from typing import NamedTuple, Self

from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.utils import timezone


class Credentials(NamedTuple):
    session_key: str
    user_id: int
    password: str
    is_staff: bool
    is_superuser: bool

    @classmethod
    def of(cls, user: User, session_key: str) -> Self:
        return cls(session_key, user.pk, user.password, user.is_staff, user.is_superuser)


def still_valid(held: Collection[Credentials]) -> set[Credentials]:
    """Those whose session is still open, and whose account is active with the same password and standing."""
    sessions = Session.objects.filter(pk__in={c.session_key for c in held}, expire_date__gt=timezone.now())
    accounts = User.objects.filter(pk__in={c.user_id for c in held}, is_active=True)
    keys = set(sessions.values_list("pk", flat=True))
    users = set(accounts.values_list("pk", "password", "is_staff", "is_superuser"))
    return {credentials for credentials in held if credentials.session_key in keys and credentials[1:] in users}
