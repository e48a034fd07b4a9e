from typing import Annotated

from msgspec import Meta

from agents.components import Backend, Layer
from agents.errors import BackendError, Cause
from agents.pipeline import Handler, Request, Stream
from agents.registry import middleware
from agents.updates import Notice, Progress

# A content filter is not there to be got round, and the history recovers from an overflow by itself.
_FINAL = (Cause.FILTERED, Cause.OVERFLOW)


@middleware.register("fallback")
class Fallback(Layer, frozen=True):
    """Asks another model when a call fails before its first word. The reply says who answered."""

    level = "chat"

    backend: Annotated[Backend, Meta(description="It gets the same conversation, tools and options.")]
    model: Annotated[str, Meta(min_length=1, description="As that backend names it.")]
    vision: Annotated[bool, Meta(title="Can see images", description="If not, it gets a note for each.")] = True

    async def __call__(self, request: Request, call_next: Handler) -> Stream:
        # The outermost tries them all. Nested, they would be tried last to first, and some of them twice.
        listed = [layer for layer in request.chat_middleware if isinstance(layer, Fallback)]
        others = listed if self is listed[0] and request.purpose != "moderation" else []
        attempts = [request, *(other.redirect(request) for other in others)]
        first_fault = None
        for attempt in attempts:
            begun = False
            try:
                async for update in call_next(attempt):
                    if not begun and not isinstance(update, Progress):
                        begun = True
                        if first_fault:
                            yield Notice(f"{attempt.model} answered in place of {request.model}. {first_fault}")
                    yield update
                return
            except BackendError as error:
                if begun or error.cause in _FINAL or attempt is attempts[-1]:
                    raise
                first_fault = first_fault or error.explanation

    def redirect(self, request: Request) -> Request:
        return request.replace(connector=self.backend, model=self.model, vision=request.vision and self.vision)
