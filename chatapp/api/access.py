"""Who is calling, and what they may ask. These are steps for a database's thread."""

from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.utils import timezone

import agents
from chatapp import database
from chatapp.accounts import tokens
from chatapp.accounts.models import ApiKey
from chatapp.api.errors import ApiError
from chatapp.catalog.configured import SettingError
from chatapp.catalog.models import Agent
from chatapp.runs.casting import Cast
from chatapp.usage import rules
from chatapp.usage.meter import Meter

_KEYS = ApiKey.objects.select_related("owner").filter(owner__is_active=True).order_by()


@dataclass(frozen=True)
class Admission:
    user: User
    person: agents.User
    agent: agents.Agent | agents.Team
    sees: bool
    meter: Meter


def caller(authorization: str) -> User:
    scheme, _, token = authorization.partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        problem = "Send an API key as `Authorization: Bearer KEY`. Keys are made under Settings."
        raise ApiError(problem, status=401, code="invalid_api_key")
    try:
        key = _KEYS.get(digest=tokens.digest(token.strip()))
    except ApiKey.DoesNotExist:
        raise ApiError("This API key is wrong, or has been revoked.", status=401, code="invalid_api_key") from None
    if key.used_on != (today := timezone.localdate()):
        database.write_behind(lambda: ApiKey.objects.filter(pk=key.pk).update(used_on=today))
    return key.owner


def models(user: User) -> list[dict[str, Any]]:
    return [_described(row) for row in Agent.objects.usable_by(user)]


def model(user: User, slug: str) -> dict[str, Any]:
    return _described(_usable(user, slug))


def admit(user: User, slug: str) -> Admission:
    """A person's own instructions are left out: they are about the chat, and a program does not expect them."""
    row = _usable(user, slug)
    try:
        barred = Agent.objects.barred_to(user) if Cast([row], row.built).delegates else frozenset[str]()
    except SettingError as error:
        raise agents.BackendError(agents.Cause.SETUP, str(error)) from None
    (meter := Meter(rules.as_new_as(row), "api", user, slug)).check()
    name = user.get_full_name() or user.get_username()
    person = agents.User(name, timezone.get_default_timezone(), str(user.pk), barred=barred)
    return Admission(user, person, row.built, row.sees, meter)


def _usable(user: User, slug: str) -> Agent:
    try:
        return Agent.objects.current(slug if slug.isprintable() else "", user)
    except Agent.DoesNotExist:
        problem = (
            f"The model {slug[:100]!r} does not exist, or you may not use it. /v1/models lists those that you may."
        )
        raise ApiError(problem, "model", 404, "model_not_found") from None


def _described(row: Agent) -> dict[str, Any]:
    return {
        "id": row.slug,
        "object": "model",
        "created": int(row.changed_at.timestamp()),
        "owned_by": "parley",
        "name": row.name,
        "description": row.description,
    }
