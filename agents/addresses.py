"""Checks on the address and the key that an admin has typed or pasted for a service."""

import re

# No user name or query, which might hold a key: an address is not stored as a secret.
_URL = re.compile(r"https?://([\w.-]+|\[[\da-f:.]+\])(:\d{1,5})?(/[^\s?#]*)?", re.IGNORECASE)


def clean_url(name: str, url: str, example: str) -> str:
    if not _URL.fullmatch(url := url.strip()):
        raise ValueError(f"{name} must look like {example}, with no password, query or space.")
    return url


def clean_key(name: str, key: str) -> str:
    if not ((key := key.strip()).isascii() and key.isprintable()):
        raise ValueError(f"{name} holds a character that no key has. Copy it again.")
    return key
