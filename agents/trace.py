"""What happened in a run: a tree with a step for each layer, model call and tool call."""

import asyncio
import re
import time
from dataclasses import dataclass, field
from typing import Literal

from agents.parts import Part, Update
from agents.pipeline import Handler, Middleware, Request, Stream

Kind = Literal["run", "layer", "loop", "model", "tool"]

_BASE64_BEGINS = re.compile(rb'"(?:data":"|data:|images":\[")')
_BASE64 = re.compile(rb'(?<=[",])[A-Za-z0-9+/=]{200,}(?=")')


@dataclass(slots=True)
class Step:
    """Give a new one to a run as its `trace`. It holds references only; comparing them is left to whoever reads it."""

    kind: Kind = "run"
    name: str = ""
    request: Request | None = None
    """As it came in. What the step changed shows in the requests of its children."""
    updates: list[Update] = field(default_factory=list)
    """As they went out."""
    children: list[Step] = field(default_factory=list)
    sent: bytes = b""
    """The body that a connector sent to its backend."""
    began: float = field(default_factory=time.perf_counter)
    spoke: float | None = None
    """When its first part went out."""
    ended: float | None = None
    error: Exception | None = None
    stopped: bool = False

    def layer(self, layer: Middleware, request: Request, call_next: Handler) -> Stream:
        return self.enter("layer", name_of(layer), lambda request: layer(request, call_next), request)

    def enter(self, kind: Kind, name: str, handler: Handler, request: Request) -> Stream:
        """Run a handler as a child of this step."""
        # Without its own step, so that no cycle keeps a long history in memory after the run.
        self.children.append(step := Step(kind, name, request.replace(step=None)))
        return step._follow(handler(request.replace(step=step)))

    def note_sent(self, body: bytes) -> None:
        """Keep a request's body, without the bytes of its images."""
        if self.request and self.request.vision and _BASE64_BEGINS.search(body):
            body = _BASE64.sub(lambda data: f"[{(data.end() - data.start()) * 3 // 4:,} bytes]".encode(), body)
        self.sent = body

    async def _follow(self, stream: Stream) -> Stream:
        try:
            async for update in stream:
                if self.spoke is None and isinstance(update, Part):
                    self.spoke = time.perf_counter()
                self.updates.append(update)
                yield update
        except GeneratorExit, asyncio.CancelledError:
            self.stopped = True
            raise
        except Exception as error:
            self.error = error
            raise
        finally:
            self.ended = time.perf_counter()
            await stream.aclose()


def name_of(layer: object) -> str:
    """A component's registered name, or else that of its function or class."""
    name = getattr(layer, "use", "") or getattr(layer, "__name__", type(layer).__name__)
    return name.strip("_")
