"""JSON parsers go as deep as the stack does. Code that walks a value cannot, and indenting one is quadratic."""

import re
from itertools import accumulate
from typing import Any

import msgspec

MAX_DEPTH = 200

_NOT_BRACKETS = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|[^"{}\[\]]++', re.DOTALL)


def parsed(text: str) -> Any:
    """The value of JSON from outside, or else a `ValueError`."""
    return msgspec.json.decode(shallow(text))


def shallow[Json: (str, bytes)](text: Json) -> Json:
    """For another parser: the same JSON, or else a `ValueError` if it is nested too deeply."""
    if len(text) > MAX_DEPTH:
        data = text.encode(errors="replace") if isinstance(text, str) else text
        if data.count(b"[") + data.count(b"{") > MAX_DEPTH:
            steps = (1 if bracket in b"[{" else -1 for bracket in _NOT_BRACKETS.sub(b"", data))
            if any(depth > MAX_DEPTH for depth in accumulate(steps)):
                raise ValueError(f"It is nested more than {MAX_DEPTH} deep.")
    return text
