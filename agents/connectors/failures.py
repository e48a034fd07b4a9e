"""Sorts what a backend said into a `Cause`. There is no common code for most of them, so the words count too."""

import json
import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from agents.connectors.text import storable
from agents.errors import BackendError, Cause

MAX_DETAIL = 2000

_BY_WORDS = {
    Cause.OVERFLOW: (
        r"context[ _](length|size|window)|(prompt|input) (is )?too long|input token count|request too large"
        r"|maximum prompt length|max_model_len|reduce the length of the messages|prompt budget"
    ),
    Cause.QUOTA: r"insufficient[ _](quota|balance|credits)|credit balance|spend[ _]limit|usage limits|perday",
    Cause.FILTERED: r"content_filter|content_policy|invalid_prompt|bio_policy|policy_violation",
    Cause.AUTH: r"invalid_api_key|api_key_invalid|authentication_error",
    Cause.NOT_FOUND: r"model_not_found|invalid_model",
    Cause.RATE_LIMIT: r"rate_limit",
}
_BY_STATUS = {
    401: Cause.AUTH,
    402: Cause.QUOTA,
    403: Cause.AUTH,
    404: Cause.NOT_FOUND,
    405: Cause.NOT_FOUND,
    408: Cause.UNAVAILABLE,
    409: Cause.UNAVAILABLE,
    413: Cause.OVERFLOW,
    429: Cause.RATE_LIMIT,
}


def refusal(status: int, headers: Mapping[str, str], body: object) -> BackendError:
    """The error for a response that is not a success. `body` is its decoded JSON, or else its text."""
    if 300 <= status < 400:
        detail = f"It redirects to {headers.get('location')}, and a key never follows a redirect."
        return BackendError(Cause.NOT_FOUND, f"HTTP {status}: {detail}")
    detail = f"HTTP {status}: {_words(body).removeprefix(f'{status}: ')}".removesuffix(": ")
    return BackendError(_cause(status, body), detail, retry_after=_retry_after(headers, body))


def failure(error: object) -> BackendError:
    """The error for a fault that is reported inside a successful response, perhaps with a status of its own."""
    inner = error.get("error", error) if isinstance(error, dict) else error
    status = inner.get("status_code") or inner.get("code") if isinstance(inner, dict) else None
    if not isinstance(status, int):
        status = 400 if re.search("invalid_(request|image|base64)|_image|image_|residency", str(inner)) else 500
    return BackendError(_cause(status, inner), _words(inner))


def second_choice() -> BackendError:
    return BackendError(Cause.UNREADABLE, "The backend sent a second choice; only one was asked for.")


def excerpt(text: str) -> str:
    """Enough of a body to recognise it, on one line, and without the markup of a proxy's page."""
    text = text[: 10 * MAX_DETAIL].strip()
    if re.search(r"(?i)<(!doctype|html|body|h1)\b", text):
        text = "A web page: " + re.sub(r"(?is)<(style|script)\b.*?(</\1>|$)|<[^<>]*>", " ", text)
    return storable(" ".join(text.split())[:MAX_DETAIL])


def _cause(status: int, body: object) -> Cause:
    said = json.dumps(body).lower()
    for cause, pattern in _BY_WORDS.items():
        if re.search(pattern, said):
            return cause
    return _BY_STATUS.get(status, Cause.REJECTED if 400 <= status < 500 else Cause.UNAVAILABLE)


def _words(body: object) -> str:
    if isinstance(body, list) and len(body) == 1:
        return _words(body[0])
    if isinstance(body, dict) and (inner := body.get("error") or body.get("message") or body.get("detail")):
        return _words(body["message"] if isinstance(inner, str) and body.get("message") else inner)
    return excerpt(body if isinstance(body, str) else json.dumps(body, ensure_ascii=False))


def _retry_after(headers: Mapping[str, str], body: object) -> float | None:
    if delay := re.search(r'"retryDelay": "(\d{1,6}(\.\d+)?)s"', json.dumps(body)):  # Google's way.
        return float(delay[1])
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if not math.isnan(seconds := float(headers[name]) / per_second):
                return max(seconds, 0)
    with suppress(KeyError, ValueError):
        return max(parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(), 0)
    return None
