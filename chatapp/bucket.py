"""Files in an S3 bucket."""

import errno
from collections.abc import Callable
from functools import wraps
from types import SimpleNamespace
from typing import Any

from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from storages.backends.s3 import S3Storage

_CONFIG = Config(
    proxies={},
    connect_timeout=5,
    read_timeout=30,
    retries={"mode": "standard", "total_max_attempts": 3},
    max_pool_connections=32,
    # Not every compatible server knows the checksums that the SDK has begun to send.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)


def _failing_like_a_disk[**Args, T](method: Callable[Args, T]) -> Callable[Args, T]:
    @wraps(method)
    def attempt(*args: Args.args, **kwargs: Args.kwargs) -> T:
        try:
            return method(*args, **kwargs)
        except (Boto3Error, BotoCoreError, ClientError) as error:
            raise OSError(errno.EIO, str(error)) from None

    return attempt


class Bucket(S3Storage):  # type: ignore[misc]
    def __init__(self, **options: Any) -> None:
        super().__init__(
            client_config=_CONFIG, max_memory_size=2**18, security_token=None, session_profile=None, **options
        )
        # Django gives each request a new thread, for which the library would build a client in a tenth of a second.
        self._connections = SimpleNamespace()

    @_failing_like_a_disk
    def _open(self, name: str, mode: str = "rb") -> Any:
        return super()._open(name, mode).open()  # Or it would be fetched, and fail, only when it is read.

    _save = _failing_like_a_disk(S3Storage._save)
    delete = _failing_like_a_disk(S3Storage.delete)
    exists = _failing_like_a_disk(S3Storage.exists)
    size = _failing_like_a_disk(S3Storage.size)
