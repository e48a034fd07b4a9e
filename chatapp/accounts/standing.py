"""What people may do: as the audit trail compares it, and the staff status that comes with a group."""

from collections import defaultdict
from typing import Any

from allauth.mfa.models import Authenticator
from django.contrib.auth.models import Group, User
from django.db.models import Q, QuerySet
from django.db.models.signals import m2m_changed
from django.dispatch import receiver

from chatapp.accounts.models import ApiKey, Invitation
from chatapp.audit.trail import Hidden, State

_FIELDS = ("email", "first_name", "last_name", "is_active", "is_staff", "is_superuser")


def audited() -> State:
    state = dict(of_users(User.objects.all()))
    granted = _lists(Group.objects.all(), "permissions__codename")
    state |= {
        f"groups.{name}": {"permissions": granted.get(pk)} for pk, name in Group.objects.values_list("pk", "name")
    }
    for key in ApiKey.objects.select_related("owner"):
        state[key.subject] = {"owner": key.owner.get_username(), "name": key.name}
    joining = _lists(Invitation.objects.all(), "groups__name")
    for pk, note, email, uses, expiry in Invitation.objects.values_list("pk", "note", "email", "uses", "expires_at"):
        given = {"note": note, "email": email, "groups": joining.get(pk), "expires": expiry.isoformat(" ", "minutes")}
        state[f"invitations.{pk}"] = {**{key: value for key, value in given.items() if value}, "uses": uses}
    return state


def of_users(users: QuerySet[User]) -> State:
    groups, permissions = _lists(users, "groups__name"), _lists(users, "user_permissions__codename")
    two_step = set(Authenticator.objects.filter(user__in=users).values_list("user", flat=True))
    return {
        f"users.{name}": {
            **{field: value for field, value in zip(_FIELDS, values, strict=True) if value != ""},
            "password": Hidden(password),
            "groups": groups.get(pk),
            "permissions": permissions.get(pk),
            "two_step": pk in two_step,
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
    if not Group.objects.filter(pk__in=groups, permissions__isnull=False).exists():
        return
    entitled = Q(is_superuser=True) | Q(groups__permissions__isnull=False) | Q(user_permissions__isnull=False)
    for user in User.objects.filter(pk__in=users):
        user.is_staff = User.objects.filter(entitled, pk=user.pk).exists()
        user.save(update_fields=["is_staff"])
