"""Sealing every secret under a new key."""

from collections import Counter
from collections.abc import Callable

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

    The old key stays in the file, where it only decrypts. So no secret is lost if this is cut short, runs beside a
    backup, or is given the wrong database.
    """
    with trail.recording(trail.CONSOLE, dict):  # Its lock keeps two rotations apart.
        if path := settings.SECRET_KEY_FILE:
            secret_key.write(path, [secret_key.new(), *keys()])
        trail.note(trail.CONSOLE, Action.CHANGED, "site", secret_key="(new secret)")
        return _visit(lambda sealed: seal(unseal(sealed) or {}))


def census() -> Counter[str]:
    """The same counts, with nothing changed."""
    return _visit(lambda sealed: sealed)


def _visit(change: Callable[[str], str]) -> Counter[str]:
    counts: Counter[str] = Counter()

    def visited(sealed: str) -> str:
        is_readable = unseal(sealed) is not None
        counts["sealed" if is_readable else "unreadable"] += 1
        return change(sealed) if is_readable else sealed

    # Each update is conditional: what has been saved meanwhile is under the newest key already.
    for model in (model for model in apps.get_models() if issubclass(model, Configured | Grant)):
        for pk, sealed in list(model._base_manager.exclude(secrets="").values_list("pk", "secrets")):
            if (new := visited(sealed)) != sealed:
                model._base_manager.filter(pk=pk, secrets=sealed).update(secrets=new)
    for pk in list(Authenticator.objects.values_list("pk", flat=True)):
        with transaction.atomic():
            for row in Authenticator.objects.select_for_update().filter(pk=pk):
                data = row.data | {key: visited(row.data[key]) for key in {"secret", "seed"} & row.data.keys()}
                if data != row.data:
                    Authenticator.objects.filter(pk=pk).update(data=data)
    return counts
