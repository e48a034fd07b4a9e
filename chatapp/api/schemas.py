"""A caller's schema. One with patterns is checked in a process of its own, which is this module too.

A careless pattern can take years to match, and `re` holds the GIL all that time.
"""

import sys
from functools import lru_cache, partial

import msgspec

from agents import Output
from chatapp.decoding import UnreadableError, as_child, in_child

SECONDS = 20
CPU_SECONDS = 3
MEMORY = 1024**3


@lru_cache(maxsize=32)
def output(text: str) -> Output:
    """Raises `ValueError` if it is no schema."""
    from chatapp.catalog import schemas

    checked = schemas.output(text)
    return Output(checked.schema, partial(_check_apart, checked.schema)) if '"pattern' in text else checked


def _check_apart(schema: object, answer: str) -> None:
    problem = "The schema's patterns take too long to match."
    try:
        fault = in_child(
            __name__, "", msgspec.json.encode([schema, answer]), SECONDS, too_complex=problem, failed=problem
        )
    except UnreadableError:
        raise ValueError(problem) from None
    if fault:
        raise ValueError(fault.decode())


def _fault(argument: str, data: bytes) -> bytes:
    schema, answer = msgspec.json.decode(data)
    try:
        Output.of_schema(schema).parse(answer)
    except (ValueError, RecursionError) as error:
        return str(error).encode(errors="replace")
    return b""


if __name__ == "__main__":
    sys.exit(as_child(_fault, SECONDS, MEMORY, CPU_SECONDS))
