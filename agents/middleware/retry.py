import asyncio
import math
import random
from typing import Annotated

from msgspec import Meta

from agents.components import Layer
from agents.errors import BackendError
from agents.parts import Part
from agents.pipeline import Handler, Request, Stream
from agents.registry import middleware
from agents.translation import translatable as _
from agents.updates import Progress


@middleware.register("retry")
class Retry(Layer, frozen=True):
    """Repeats a model call that met a brief fault. All but remote agents have it; add it only to change it."""

    level = "chat"

    attempts: Annotated[int, Meta(ge=1, le=10, description=_("Calls in all. 1 turns retrying off."))] = 3
    first_wait: Annotated[
        float, Meta(ge=0, le=60, description=_("Seconds before the second call, doubled for each later one."))
    ] = 0.5
    max_wait: Annotated[
        float, Meta(ge=0, le=600, description=_("The longest wait in seconds. A longer Retry-After fails at once."))
    ] = 30.0

    async def __call__(self, request: Request, call_next: Handler) -> Stream:
        for attempt in range(1, self.attempts + 1):
            begun = False
            try:
                async for update in call_next(request):
                    begun = begun or isinstance(update, Part)
                    yield update
                return
            except BackendError as error:
                wait = self._backoff(attempt) if error.retry_after is None else error.retry_after
                # Once words have gone out, another call would repeat or contradict them.
                if begun or not error.cause.is_brief or attempt == self.attempts or wait > self.max_wait:
                    raise
                label = f"{error.cause.explanation} Trying again in {math.ceil(wait)} s."
            yield Progress(label)
            await asyncio.sleep(wait)

    def _backoff(self, attempt: int) -> float:
        """With jitter, so that callers who failed together do not return together."""
        return min(self.first_wait * 2.0 ** (attempt - 1) * random.uniform(0.75, 1.25), self.max_wait)
