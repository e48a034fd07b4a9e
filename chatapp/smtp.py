from typing import Any
from urllib.parse import unquote, urlsplit

EXAMPLE = "smtp+tls://user:password@mail.example.com:587"


def options(url: str) -> dict[str, Any]:
    """Those of a mailer. django-environ gives only the settings that Django has replaced by mailers."""
    parts = urlsplit(url)
    if parts.scheme not in ("smtp", "smtp+tls", "smtp+ssl") or not parts.hostname or parts.path.strip("/"):
        raise ValueError
    return {
        "host": parts.hostname,
        "port": parts.port,
        "username": unquote(parts.username or ""),
        "password": unquote(parts.password or ""),
        "use_tls": parts.scheme == "smtp+tls",
        "use_ssl": parts.scheme == "smtp+ssl",
        "timeout": 20,
    }
