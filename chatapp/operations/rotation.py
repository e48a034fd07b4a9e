"""Sealing every secret under a new key."""

from collections import Counter
from typing import Any

from allauth.mfa.models import Authenticator
from django.apps import apps
from django.conf import settings
from django.db.models import QuerySet

from chatapp import secret_key
from chatapp.audit import trail
from chatapp.audit.models import Action
from chatapp.catalog.configured import Configured
from chatapp.catalog.encryption import keys, seal, unseal
from chatapp.conversations.models import Grant

_TWO_STEP_SECRETS = {"secret", "seed"}


def rotate() -> None:
    """The old key stays in the file, where it only decrypts.

    So no secret is lost if this is cut short, runs beside a backup, or is given the wrong database.
    """
    with trail.exclusively():
        if path := settings.SECRET_KEY_FILE:
            secret_key.write(path, [secret_key.new(), *keys()])
        trail.note(trail.CONSOLE, Action.CHANGED, "site", secret_key="(new secret)")
        for rows in _with_secrets():
            for pk, sealed in rows.select_for_update().values_list("pk", "secrets"):
                rows.filter(pk=pk).update(secrets=_sealed_again(sealed))
        for pk, data in Authenticator.objects.select_for_update().values_list("pk", "data"):
            again = {key: _sealed_again(data[key]) for key in _TWO_STEP_SECRETS & data.keys()}
            Authenticator.objects.filter(pk=pk).update(data=data | again)


def census() -> Counter[str]:
    """How many secrets are `readable` with the keys that the site has, and how many are `unreadable`."""
    found = [sealed for rows in _with_secrets() for sealed in rows.values_list("secrets", flat=True)]
    for data in Authenticator.objects.values_list("data", flat=True):
        found += [data[key] for key in _TWO_STEP_SECRETS & data.keys()]
    return Counter("unreadable" if unseal(sealed) is None else "readable" for sealed in found)


def _with_secrets() -> list[QuerySet[Any]]:
    models = [model for model in apps.get_models() if issubclass(model, Configured | Grant)]
    return [model._base_manager.exclude(secrets="") for model in models]


def _sealed_again(sealed: str) -> str:
    """One that cannot be read is left as it is."""
    secrets = unseal(sealed)
    return sealed if secrets is None else seal(secrets)
