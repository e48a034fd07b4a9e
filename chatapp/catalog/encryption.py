"""Secrets at rest, under a key derived from `SECRET_KEY`, which is never in the database."""

import base64
import json
from typing import Any

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings
from django.utils.crypto import salted_hmac

from chatapp import secret_key


def seal(secrets: dict[str, Any]) -> str:
    return _cipher().encrypt(json.dumps(secrets).encode()).decode() if secrets else ""


def unseal(sealed: str) -> dict[str, Any] | None:
    """The secrets, or None if they were sealed under another key."""
    try:
        return dict(json.loads(_cipher().decrypt(sealed))) if sealed else {}
    except InvalidToken:
        return None


def keys() -> list[str]:
    """The newest first. The file is read each time, so a key can be rotated beside a running server."""
    if settings.SECRET_KEY_FILE:
        return secret_key.read_or_create(settings.SECRET_KEY_FILE)
    return list(filter(None, [settings.SECRET_KEY, settings.OLD_SECRET_KEY]))


def _cipher() -> MultiFernet:
    derived = (salted_hmac("parley.secrets", "", key, algorithm="sha256").digest() for key in keys())
    return MultiFernet([Fernet(base64.urlsafe_b64encode(key)) for key in derived])
