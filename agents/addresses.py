"""Checks on the address and the key that an admin has typed or pasted for a service."""

import re

# No user name or query, which might hold a key: an address is not stored as a secret.
_URL = re.compile(r"https?://([\w.-]+|\[[\da-f:.]+\])(:\d{1,5})?(/[^\s?#]*)?", re.IGNORECASE)

LOOPBACK = ("localhost", "127.0.0.1", "::1")


def clean_url(name: str, url: str, example: str) -> str:
    if not _URL.fullmatch(url := url.strip()):
        raise ValueError(f"{name} must look like {example}, with no password, query or space.")
    return url


def clean_proxy(url: str) -> str:
    return url and clean_url("proxy", url, "http://host:3128")


def clean_key(name: str, key: str) -> str:
    if not ((key := key.strip()).isascii() and key.isprintable()):
        raise ValueError(f"{name} holds a character that no key has. Copy it again.")
    return key


def clean_header(name: str, header: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]+", header := header.strip()):
        raise ValueError(f"{name} must be a name such as X-API-Key.")
    return header


def token_header(header: str, token: str) -> dict[str, str]:
    """In Authorization, a token goes as a bearer token."""
    return {header: f"Bearer {token}" if header.lower() == "authorization" else token} if token else {}


def require_one(setting: tuple[str, str], other: tuple[str, str]) -> None:
    """Each is a name and a value."""
    if setting[1] and other[1]:
        raise ValueError(f"{setting[0]} cannot go with {other[0]}. Remove one of them.")
    if not (setting[1] or other[1]):
        raise ValueError(f"{setting[0]} is needed, or else {other[0]}.")
