"""A link or a key is stored as its digest. It is too long to guess, so a slow hash would add nothing."""

import hashlib
import secrets


def new() -> str:
    return secrets.token_urlsafe(32)


def digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
