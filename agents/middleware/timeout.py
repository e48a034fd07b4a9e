import asyncio
from typing import Annotated

from msgspec import Meta

from agents.components import Layer
from agents.errors import BackendError, Cause
from agents.pipeline import Handler, Request, Stream
from agents.registry import middleware
from agents.translation import translatable as _


@middleware.register("timeout")
class Timeout(Layer, frozen=True):
    """Ends a model call that takes too long, and keeps what it has said. A fallback listed before it takes over."""

    level = "chat"

    seconds: Annotated[float, Meta(ge=0.1, le=86_400, description=_("For a whole call, with its retries."))] = 300.0
    silence: Annotated[
        float, Meta(ge=0.1, le=86_400, description=_("Seconds to wait for the first word, and for each later one."))
    ] = 120.0

    async def __call__(self, request: Request, call_next: Handler) -> Stream:
        clock = asyncio.get_running_loop().time
        end, stream = clock() + self.seconds, call_next(request)
        deadlines = request.scratch.setdefault(self.use, {})
        while True:
            # Held across a `yield`, the deadline would strike in whoever reads this stream.
            deadline = asyncio.timeout_at(min(end, clock() + self.silence))
            deadlines[id(self)] = deadline
            try:
                async with deadline:
                    update = await anext(stream, None)
            except TimeoutError:
                if not deadline.expired():
                    raise
                limit = f"{self.seconds:g} s" if deadline.when() == end else f"{self.silence:g} s of silence"
                raise BackendError(Cause.TIMEOUT, f"The agent's timeout ended the call after {limit}.") from None
            finally:
                deadlines.pop(id(self), None)
            if update is None:
                return
            yield update


def has_struck(request: Request) -> bool:
    """From inside a call, being ended by a `timeout` looks like being stopped."""
    return any(deadline.expired() for deadline in request.scratch.get(Timeout.use, {}).values())
