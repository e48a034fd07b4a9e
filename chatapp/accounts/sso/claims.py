"""What a provider's claims mean here: whether someone may sign in, and which groups they are in."""

from collections.abc import Mapping
from typing import Any

from django.contrib.auth.models import Group, User

from chatapp.accounts.models import ClaimedGroup
from chatapp.catalog.openid import OpenId, mapping

Claims = Mapping[str, Any]


def values(provider: OpenId, claims: Claims) -> set[str]:
    """Of the groups claim. Its name may have dots itself, as Auth0's URLs do."""
    found: Any = claims
    for step in [provider.groups_claim] if provider.groups_claim in claims else provider.groups_claim.split("."):
        found = found.get(step) if isinstance(found, dict) else None
    return {str(value) for value in (found if isinstance(found, list | dict) else [found]) if value is not None}


def has_verified_address(claims: Claims) -> bool:
    return str(claims.get("email_verified")).lower() == "true"


def is_admitted(provider: OpenId, claims: Claims) -> bool:
    domain = "@" + str(claims.get("email")).rpartition("@")[2].lower() if has_verified_address(claims) else None
    claimed = values(provider, claims)
    return any(
        rule == "*" or (rule.lower() == domain if rule[0] == "@" else rule in claimed) for rule in provider.admit
    )


def follow(provider: OpenId, claims: Claims, user: User) -> None:
    """People can often name a group at the provider themselves, so only an admin's mapping gives one here."""
    claimed = values(provider, claims)
    names = [group for value, group in mapping(provider.groups) if value in claimed]
    wanted = set(Group.objects.filter(name__in=names))
    given = ClaimedGroup.objects.filter(user=user, issuer=provider.issuer)
    before = {claim.group for claim in given.select_related("group")}
    given.exclude(group__in=wanted).delete()
    elsewhere = set(ClaimedGroup.objects.filter(user=user).values_list("group", flat=True))
    by_hand = set(user.groups.exclude(pk__in=elsewhere)) - before
    given.bulk_create(
        ClaimedGroup(user=user, group=group, issuer=provider.issuer) for group in wanted - before - by_hand
    )
    user.groups.remove(*(group for group in before - wanted if group.pk not in elsewhere))
    user.groups.add(*wanted)
