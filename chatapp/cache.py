import time
from functools import partialmethod
from typing import Any

from django.core.cache.backends.locmem import LocMemCache
from django.core.cache.backends.redis import RedisCache
from redis import RedisError

PATIENCE = 3
REST = 5
"""How long Redis is left alone after it has failed, in seconds."""


class SharedCache(RedisCache):
    """While Redis is down, each node uses its own memory. People can still sign in, and guessing is still limited."""

    _failed_at = float("-inf")

    def __init__(self, server: str, params: dict[str, Any]) -> None:
        super().__init__(
            server, {**params, "OPTIONS": {"socket_timeout": PATIENCE, "socket_connect_timeout": PATIENCE}}
        )
        self._own = LocMemCache(params["KEY_PREFIX"], params)

    def _either(self, method: str, *args: Any, **kwargs: Any) -> Any:
        if time.monotonic() > SharedCache._failed_at + REST:
            try:
                return getattr(super(), method)(*args, **kwargs)
            except RedisError:
                SharedCache._failed_at = time.monotonic()
        return getattr(self._own, method)(*args, **kwargs)

    add = partialmethod(_either, "add")
    get = partialmethod(_either, "get")
    get_many = partialmethod(_either, "get_many")
    set = partialmethod(_either, "set")
    delete = partialmethod(_either, "delete")
