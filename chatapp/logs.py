"""A line of JSON for each event, with nothing in it that a person, a model or a tool has said, and no key.

An exception's message may quote any of those, and so may a library's. So each is left out unless it is known not to.
"""

import json
import logging
import re
import traceback
from datetime import UTC, datetime

from agents import BackendError
from chatapp.database import OUTAGE

_OURS = ("agents", "chatapp", "parley")


class Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            **_said(record),
        }
        if record.exc_info and (error := record.exc_info[1]):
            line |= {"error": _summary(error), "traceback": _places(error)}
        return json.dumps(line)


def _said(record: logging.LogRecord) -> dict[str, object]:
    if request := getattr(record, "request", None):  # Not its path, which may be the secret of a link.
        route = getattr(getattr(request, "resolver_match", None), "route", None)
        return {"message": "A request failed.", "route": route, "status": getattr(record, "status_code", None)}
    if record.name.partition(".")[0] not in _OURS:
        # With arguments, a library's message is a fixed template. Without, they may be in it already.
        return {"message": str(record.msg) if record.args else None, "at": f"{record.filename}:{record.lineno}"}
    if fields := getattr(record, "fields", None):
        return dict(fields)
    values = tuple(_summary(value) if isinstance(value, BaseException) else value for value in record.args or ())
    return {"message": record.msg % values if values else record.msg}


def _summary(error: BaseException) -> str:
    kind = type(error).__name__
    if isinstance(error, BackendError):
        status = re.match(r"HTTP \d{3}", error.detail)
        return f"{kind}: {error.cause}" + (f" ({status[0]})" if status else "")
    if isinstance(error, OUTAGE):  # Any values are on later lines.
        return f"{kind}: {str(error).partition('\n')[0]}"
    return f"{kind}: {error.strerror}" if isinstance(error, OSError) and error.strerror else kind


def _places(error: BaseException) -> list[str]:
    """Innermost last, and then those of its causes."""
    chain = [error]
    while (cause := _cause(chain[-1])) and cause not in chain:
        chain.append(cause)
    places = []
    for each in chain:
        frames = traceback.walk_tb(each.__traceback__)
        places += [f"{frame.f_code.co_filename}:{line} in {frame.f_code.co_name}" for frame, line in frames]
        places.append(_summary(each))
    return places


def _cause(error: BaseException) -> BaseException | None:
    return error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__
