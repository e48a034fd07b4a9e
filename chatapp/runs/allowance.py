"""How much of a node's time one person's commands may take. It is counted in plain commands."""

import time

from django.utils.translation import gettext as _

from chatapp.runs.protocol import Frame, Later, Refused, Snapshot

A_SECOND, AT_ONCE = 20, 400
BYTES_IN, BYTES_OUT = 50_000, 400_000
"""As many as count for one more."""
LARGE, LARGE_BYTES_A_SECOND = 200_000, 1_000_000
"""Large commands come one after another. A few at once would hold up everyone's replies for a second."""

_whole_at: dict[int, float] = {}
"""When each person will have all of their allowance again."""
_next_large_at: dict[int, float] = {}


def refusal(user_id: int, size: int = 0) -> Later | None:
    """Take what a command of this size costs, if anything is left."""
    now, is_large = time.monotonic(), size > LARGE
    if _whole_at.get(user_id, 0) > now + AT_ONCE / A_SECOND or (is_large and _next_large_at.get(user_id, 0) > now):
        return Later(_("You are sending too much at once. Trying again shortly."))
    if is_large:
        _next_large_at[user_id] = now + size / LARGE_BYTES_A_SECOND
    _spend(user_id, 1 + size / BYTES_IN)
    return None


def charge(user_id: int, answer: Frame) -> None:
    if isinstance(answer, Snapshot):
        _spend(user_id, 4 + len(answer.html) / BYTES_OUT)
    elif isinstance(answer, Refused):
        _spend(user_id, 4)


def _spend(user_id: int, commands: float) -> None:
    _whole_at[user_id] = max(_whole_at.get(user_id, 0), time.monotonic()) + commands / A_SECOND
