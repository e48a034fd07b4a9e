"""What lets several nodes share PostgreSQL, and outlast its restarts. On SQLite these functions do nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection

_MIGRATING = 0x6D696772


def options() -> dict[str, Any]:
    # The pool would try again at ever longer intervals, and the kernel would wait for a silent host for 15 minutes.
    pool = {"min_size": 1, "max_size": 24, "timeout": 10, "reconnect_timeout": 2, "check": _check}
    return {
        "pool": pool,
        "connect_timeout": 5,
        "keepalives_idle": 5,
        "keepalives_interval": 2,
        "tcp_user_timeout": 15_000,
    }


def release() -> None:
    """Give this thread's connection back to the pool before waiting for something else, since others may need it."""
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        connection.close()


def limit_idle_transactions() -> None:
    """A node that freezes in a transaction must let go of its locks before the others' leases run out."""
    if connection.vendor == "postgresql":
        given = connection.settings_dict["OPTIONS"]
        given["options"] = f"-c idle_in_transaction_session_timeout=5s {given.get('options', '')}"
        connection.close_pool()  # type: ignore[attr-defined]


def allow_idling() -> None:
    """For a transaction that may wait on a converter or a bucket."""
    _execute("SET LOCAL idle_in_transaction_session_timeout = '2min'")


def lock(number: int) -> None:
    """Until the transaction ends. On SQLite it has the database to itself anyway."""
    _execute(f"SELECT pg_advisory_xact_lock({number:d})")


@contextmanager
def migrating() -> Iterator[None]:
    """Nodes that start together take turns."""
    _execute(f"SELECT pg_advisory_lock({_MIGRATING})")
    try:
        yield
    finally:
        _execute(f"SELECT pg_advisory_unlock({_MIGRATING})")


def _check(pooled: Any) -> None:
    """After a restart all are broken, and the pool would sleep twice as long after finding each."""
    pool = connection.pool  # type: ignore[attr-defined]
    try:
        pool.check_connection(pooled)
    except Exception:
        pool.drain()
        raise


def _execute(statement: str) -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(statement)
