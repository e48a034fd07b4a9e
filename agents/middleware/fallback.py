from typing import Annotated

from msgspec import Meta

from agents.components import Backend, Layer
from agents.errors import BackendError, Cause
from agents.parts import Part
from agents.pipeline import Handler, Request, Stream
from agents.recall import STAND_IN
from agents.registry import middleware
from agents.translation import translatable as _
from agents.updates import Finish, Notice, Remember

# A content filter is not there to be got round, and the history recovers from an overflow by itself.
_FINAL = (Cause.FILTERED, Cause.OVERFLOW)
_NOT_CHAT = ("moderation", "embedding")


@middleware.register("fallback")
class Fallback(Layer, frozen=True):
    """Asks another model when a call fails before its first word. The reply says who answered."""

    level = "chat"

    backend: Annotated[Backend, Meta(description=_("It gets the same conversation, tools and options."))]
    model: Annotated[str, Meta(min_length=1, description=_("As that backend names it."))]
    vision: Annotated[bool, Meta(title=_("Can see images"), description=_("If not, it gets a note for each."))] = True

    def __post_init__(self) -> None:
        if getattr(self.backend, "is_remote", False):
            raise ValueError("backend is a remote agent, and a fallback needs a model.")

    async def __call__(self, request: Request, call_next: Handler) -> Stream:
        # The outermost tries them all. Nested, they would be tried last to first, and some of them twice.
        listed = [layer for layer in request.chat_middleware if isinstance(layer, Fallback)]
        others = listed if self is listed[0] and request.purpose not in _NOT_CHAT else []
        attempts = [request, *(other.redirect(request) for other in others)]
        faults: list[BackendError] = []
        for attempt in attempts:
            begun = False
            try:
                async for update in call_next(attempt):
                    if not begun and isinstance(update, Part | Finish):
                        begun = True
                        if faults:
                            yield Remember(STAND_IN, attempt.model)
                            yield Notice(
                                f"{attempt.model} answered in place of {request.model}. {faults[0].explanation}"
                            )
                    yield update
                return
            except BackendError as error:
                if faults and error.cause == Cause.OVERFLOW:
                    yield Remember(STAND_IN, attempt.model)
                if begun or error.cause in _FINAL or not others:
                    raise
                faults.append(error)
        later = [f"Then {attempt.model}: {fault}" for attempt, fault in zip(attempts[1:], faults[1:], strict=True)]
        raise BackendError(faults[0].cause, " ".join([faults[0].detail, *later]), retry_after=faults[0].retry_after)

    def redirect(self, request: Request) -> Request:
        tools = request.tools if getattr(self.backend, "takes_tools", True) else ()
        vision = request.vision and self.vision
        window = getattr(self.backend, "context_tokens", request.context_tokens)
        return request.replace(
            connector=self.backend, model=self.model, vision=vision, tools=tools, context_tokens=window
        )
