"""The values in a call's arguments, as the tool will read them. The JSON around them may be malformed."""

import json
import re
from collections.abc import Callable, Iterator

_VALUE = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[^\s"{}\[\]:,]++', re.DOTALL)


def values(arguments: str) -> Iterator[str]:
    """Keys too."""
    return (_read(token[0]) for token in _VALUE.finditer(arguments))


def rewrite(arguments: str, change: Callable[[str], str]) -> str:
    """What does not change stays as it was written."""

    def rewritten(token: re.Match[str]) -> str:
        changed = change(value := _read(token[0]))
        return token[0] if changed == value else json.dumps(changed, ensure_ascii=False)

    return _VALUE.sub(rewritten, arguments)


def _read(token: str) -> str:
    try:
        return str(json.loads(token, strict=False)).encode(errors="replace").decode() if token[0] == '"' else token
    except ValueError:
        return token
