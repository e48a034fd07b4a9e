"""What people may do: as the audit trail compares it, and the staff status that comes with a group."""

from collections import defaultdict
from contextlib import AbstractContextManager
from typing import Any

from allauth.mfa.models import Authenticator
from django.contrib.auth.hashers import is_password_usable
from django.contrib.auth.models import Group, User
from django.db.models import Q, QuerySet
from django.db.models.signals import m2m_changed
from django.dispatch import receiver

from chatapp.accounts.models import ApiKey, Invitation
from chatapp.audit import trail
from chatapp.audit.trail import Hidden, State
from chatapp.catalog import document
from chatapp.catalog.models import Quota

_FIELDS = ("email", "first_name", "last_name", "is_active", "is_staff", "is_superuser")


def recording(actor: str, user: User) -> AbstractContextManager[None]:
    """A transaction that adds, changes or deletes one user, and nobody else."""
    return trail.recording(actor, lambda: of_users(User.objects.filter(pk=user.pk)))


def audited() -> State:
    """With the catalog, since a quota goes with its user or group."""
    state = {**document.audited(), **of_users(User.objects.all())}
    granted = _lists(Group.objects.all(), "permissions__codename")
    state |= {
        f"groups.{name}": {"permissions": granted.get(pk)} for pk, name in Group.objects.values_list("pk", "name")
    }
    joining = _lists(Invitation.objects.all(), "groups__name")
    for pk, note, email, uses, expiry in Invitation.objects.values_list("pk", "note", "email", "uses", "expires_at"):
        given = {"note": note, "email": email, "groups": joining.get(pk), "expires": expiry.isoformat(" ", "minutes")}
        state[f"invitations.{pk}"] = {**{key: value for key, value in given.items() if value}, "uses": uses}
    return state


def of_users(users: QuerySet[User]) -> State:
    """With their keys and quotas, which go when they do."""
    keys = ApiKey.objects.filter(owner__in=users).select_related("owner")
    quotas = document.quotas(Quota.objects.filter(user__in=users))
    return {
        **_accounts(users),
        **{key.subject: key.audited for key in keys},
        **{f"quotas.{slug}": table for slug, table in quotas.items()},
    }


def _accounts(users: QuerySet[User]) -> State:
    groups, permissions = _lists(users, "groups__name"), _lists(users, "user_permissions__codename")
    issuers = _lists(users, "socialaccount__provider")
    two_step = set(Authenticator.objects.filter(user__in=users).values_list("user", flat=True))
    return {
        f"users.{name}": {
            **{field: value for field, value in zip(_FIELDS, values, strict=True) if value != ""},
            "password": Hidden(password) if is_password_usable(password) else None,
            "groups": groups.get(pk),
            "permissions": permissions.get(pk),
            "two_step": pk in two_step,
            "single_sign_on": issuers.get(pk),
        }
        for pk, name, password, *values in users.values_list("pk", "username", "password", *_FIELDS)
    }


def _lists(rows: QuerySet[Any], path: str) -> dict[int, list[str]]:
    lists = defaultdict(list)
    for pk, name in rows.filter(**{f"{path}__isnull": False}).order_by(path).values_list("pk", path):
        lists[pk].append(name)
    return lists


@receiver(m2m_changed, sender=User.groups.through)
def follow_groups(instance: User | Group, action: str, pk_set: set[int] | None, **kwargs: Any) -> None:
    """A group's permissions are of use only in admin, which lets in only staff. So such a group gives that too."""
    if action not in ("post_add", "post_remove") or not pk_set:
        return
    users, groups = ({instance.pk}, pk_set) if isinstance(instance, User) else (pk_set, {instance.pk})
    if Group.objects.filter(pk__in=groups, permissions__isnull=False).exists():
        _settle_staff(User.objects.filter(pk__in=users))


@receiver(m2m_changed, sender=Group.permissions.through)
def follow_permissions(instance: object, action: str, pk_set: set[int] | None, **kwargs: Any) -> None:
    if isinstance(instance, Group) and action in ("post_add", "post_remove") and pk_set:
        _settle_staff(instance.user_set.all())


def _settle_staff(users: QuerySet[User]) -> None:
    entitled = Q(is_superuser=True) | Q(groups__permissions__isnull=False) | Q(user_permissions__isnull=False)
    staff = set(User.objects.filter(entitled, pk__in=users).values_list("pk", flat=True))
    for user in users:
        if user.is_staff != (user.pk in staff):
            user.is_staff = user.pk in staff
            user.save(update_fields=["is_staff"])
