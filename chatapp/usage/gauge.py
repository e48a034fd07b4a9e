"""What one call uses, as its updates pass."""

import time
from operator import add

from msgspec.structs import astuple, replace

from agents import BackendError, Cause, Finish, Part, Progress, Request, Text, Thought, ToolCall, Update, Usage, tokens
from agents.middleware.timeout import has_struck
from chatapp.usage.models import COMPLETE, STOPPED


class Gauge:
    def __init__(self, request: Request) -> None:
        self._request, self._began = request, 0.0
        self._reported, self._said, self._called, self._drafted = Usage(), 0, 0, 0
        self.first_token_ms: int | None = None
        self.outcome, self.served = COMPLETE, ""

    @property
    def milliseconds(self) -> int:
        return round((time.perf_counter() - self._began) * 1000)

    @property
    def written(self) -> int:
        """An estimate of its output so far, in tokens."""
        return -(-(self._said + max(self._called, self._drafted)) // tokens.BYTES_PER_TOKEN)

    @property
    def was_served(self) -> bool:
        """A call that is stopped has been read, and is billed. One that fails before its first word is not."""
        return self.outcome in (COMPLETE, STOPPED) or self.first_token_ms is not None or self._drafted > 0

    def begin(self) -> None:
        self._began = time.perf_counter()

    def see(self, update: Update) -> None:
        if self.first_token_ms is None and isinstance(update, Part):
            self.first_token_ms = self.milliseconds
        if isinstance(update, Text | Thought):
            self._said += len(update.text.encode())
        elif isinstance(update, ToolCall):
            self._called += len(f"{update.name}{update.arguments}".encode())
        elif isinstance(update, Progress):
            self._drafted = max(self._drafted, update.drafted)
        elif isinstance(update, Usage):
            self._reported = Usage(*map(add, astuple(self._reported), astuple(update), strict=True))
        elif isinstance(update, Finish):
            self.served = update.model

    def end_by(self, error: BaseException) -> None:
        if isinstance(error, Exception):
            self.outcome = error.cause.value if isinstance(error, BackendError) else "failed"
        else:
            self.outcome = Cause.TIMEOUT.value if has_struck(self._request) else STOPPED

    def usage(self) -> tuple[Usage, bool]:
        """And whether that is an estimate. A count that came before the end may be that of the beginning."""
        usage = self._reported
        if not self.was_served or (usage.input_tokens and (self.outcome == COMPLETE or self.served)):
            return usage, False
        read, written = usage.input_tokens or tokens.of_request(self._request), max(usage.output_tokens, self.written)
        return replace(usage, input_tokens=read, output_tokens=written), True
