"""Errors in OpenAI's shape, with the statuses that its SDKs turn into exceptions."""

import logging
import math
from typing import Any

from django.utils import timezone

from agents import BackendError, Cause, RefusedError, RunError
from agents.errors import SignInError
from chatapp.usage.quotas import QuotaError

logger = logging.getLogger(__name__)

# What is wrong between Parley and a backend, such as its key, is no fault of the caller's, and so a 502.
_CAUSES = {
    Cause.OVERFLOW: (400, "context_length_exceeded"),
    Cause.FILTERED: (400, "content_filter"),
    Cause.REJECTED: (400, "backend_rejected"),
    Cause.UNSUPPORTED: (400, "backend_unsupported"),
    Cause.RATE_LIMIT: (429, "rate_limit_exceeded"),
    Cause.TIMEOUT: (504, "backend_timeout"),
}


class ApiError(Exception):
    def __init__(
        self,
        message: str,
        param: str | None = None,
        status: int = 400,
        code: str | None = None,
        wait: float | None = None,
    ) -> None:
        super().__init__(message)
        self.param, self.status, self.code, self.wait = param, status, code, wait

    @property
    def body(self) -> dict[str, Any]:
        limited = "insufficient_quota" if self.code == "insufficient_quota" else "rate_limit_error"
        kind = "server_error" if self.status >= 500 else limited if self.status == 429 else "invalid_request_error"
        return {"error": {"message": str(self), "type": kind, "param": self.param, "code": self.code}}

    @property
    def headers(self) -> dict[str, str]:
        """The SDKs would repeat a request that the agent has retried already, and whose tools may have run."""
        headers = {} if self.code in ("too_many_requests", "restarting") else {"x-should-retry": "false"}
        headers |= {"retry-after": str(math.ceil(self.wait))} if self.wait else {}
        return headers | ({"www-authenticate": "Bearer"} if self.status == 401 else {})


def explained(error: Exception, *, to_staff: bool) -> ApiError:
    if isinstance(error, ApiError):
        return error
    if not isinstance(error, RunError):
        logger.error("A request to the API failed.", exc_info=error)
        return ApiError("Something went wrong in Parley. The error is in the server's log.", status=500)
    message = str(error) if to_staff else error.explanation
    match error:
        case QuotaError():
            wait = (error.resets_at - timezone.now()).total_seconds() if error.resets_at else None
            return ApiError(message, status=429, code="insufficient_quota", wait=wait)
        case RefusedError():
            return ApiError(message, code="content_policy_violation")
        case SignInError():
            return ApiError(f"{message} {error.link}", status=403, code="sign_in_required")
        case BackendError():
            status, code = _CAUSES.get(error.cause, (502, f"backend_{error.cause}"))
            return ApiError(message, status=status, code=code, wait=error.retry_after)
    return ApiError(message, status=502, code="run_failed")
