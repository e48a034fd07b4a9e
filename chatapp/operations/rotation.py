"""Sealing every secret under a new key."""

from collections import Counter

from allauth.mfa.models import Authenticator
from django.apps import apps
from django.conf import settings
from django.db import transaction

from chatapp import secret_key
from chatapp.audit import trail
from chatapp.audit.models import Action
from chatapp.catalog.configured import Configured
from chatapp.catalog.encryption import keys, seal, unseal
from chatapp.conversations.models import Grant


def rotate() -> Counter[str]:
    """How many secrets were `sealed`, and how many were `unreadable` and left as they are.

    The old key stays in the file until nothing needs it, so this can be cut short at any moment and run again.
    """
    if path := settings.SECRET_KEY_FILE:
        secret_key.write(path, [secret_key.new(), *keys()])
    counts = _reseal_all()
    if path:
        secret_key.write(path, keys()[:1])
    return counts


@transaction.atomic
def _reseal_all() -> Counter[str]:
    counts: Counter[str] = Counter()

    def resealed(sealed: str) -> str:
        counts["unreadable" if (secrets := unseal(sealed)) is None else "sealed"] += 1
        return sealed if secrets is None else seal(secrets)

    for model in (model for model in apps.get_models() if issubclass(model, Configured | Grant)):
        rows = model._base_manager.select_for_update().exclude(secrets="")
        for pk, sealed in list(rows.values_list("pk", "secrets")):
            rows.filter(pk=pk).update(secrets=resealed(sealed))
    for authenticator in list(Authenticator.objects.select_for_update()):
        authenticator.data |= {
            key: resealed(authenticator.data[key]) for key in {"secret", "seed"} & authenticator.data.keys()
        }
        authenticator.save(update_fields=["data"])
    trail.note(trail.CONSOLE, Action.CHANGED, "site", secret_key="(new secret)")
    return counts
