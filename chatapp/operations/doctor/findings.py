from collections.abc import Iterator
from typing import Literal, NamedTuple


class Finding(NamedTuple):
    level: Literal["ok", "note", "FAIL"]
    text: str
    fix: str = ""


Findings = Iterator[Finding]
