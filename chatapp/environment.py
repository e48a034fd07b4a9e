"""Reading the settings that an operator may mistype. Each parser raises `ValueError`."""

import os
from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import environ

from agents.user import zone_named


def read[T](name: str, parse: Callable[[str], T], example: str, default: T) -> T:
    """The error does not repeat the value, which may hold a password."""
    try:
        return parse(value) if (value := os.environ.get(name, "").strip()) else default
    except ValueError:
        escaping = " In a password, write @ as %40, / as %2F, # as %23 and ? as %3F." * ("password" in example)
        raise SystemExit(f"{name} must look like {example}.{escaping}") from None


def public_url(value: str) -> str:
    parts = urlsplit(url := value.rstrip("/"))
    if parts.scheme not in ("http", "https") or parts.path or not parts.hostname or parts.port == 0:
        raise ValueError
    return url


def zone(name: str) -> str:
    if not zone_named(name):
        raise ValueError
    return name


def database(url: str) -> dict[str, Any]:
    if urlsplit(url).scheme not in ("postgres", "postgresql", "psql", "pgsql", "sqlite"):
        raise ValueError
    return dict(environ.Env.db_url_config(url))


def redis(url: str) -> str:
    if urlsplit(url).scheme not in ("redis", "rediss", "unix") or urlsplit(url).port == 0:
        raise ValueError
    return url


def bucket(url: str) -> dict[str, Any]:
    """It has to hold the key, or the SDK would look for one in the environment and at the cloud's metadata address."""
    parts = urlsplit(url)
    name, _, folder = parts.path.strip("/").partition("/")
    query = dict(parse_qsl(parts.query))
    is_whole = parts.hostname and parts.port != 0 and parts.username and parts.password and name
    if parts.scheme not in ("http", "https") or not is_whole or query.keys() - {"region"}:
        raise ValueError
    return {
        "endpoint_url": f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}",
        "access_key": unquote(parts.username or ""),
        "secret_key": unquote(parts.password or ""),
        "bucket_name": name,
        "location": unquote(folder),
        "region_name": query.get("region", "us-east-1"),
    }


def mailers(url: str) -> dict[str, Any]:
    """django-environ gives only the settings that Django has replaced by mailers."""
    parts = urlsplit(url)
    if parts.scheme not in ("smtp", "smtp+tls", "smtp+ssl") or not parts.hostname or parts.path.strip("/"):
        raise ValueError
    account = {"username": unquote(parts.username or ""), "password": unquote(parts.password or "")}
    security = {"use_tls": parts.scheme == "smtp+tls", "use_ssl": parts.scheme == "smtp+ssl"}
    return {"default": {"OPTIONS": {"host": parts.hostname, "port": parts.port, "timeout": 20, **account, **security}}}
