import json
import logging
import time
from typing import Annotated

from msgspec import Meta

from agents.calls import waiting
from agents.components import Layer
from agents.errors import BackendError, RefusedError
from agents.messages import Message
from agents.parts import ToolCall, Update
from agents.pipeline import Handler, Request, Stream
from agents.registry import middleware
from agents.translation import translatable as _
from agents.updates import fold

logger = logging.getLogger("parley.runs")


@middleware.register("log")
class Log(Layer, frozen=True):
    """Writes a line of JSON to the server's log for each run: who asked, how it ended and what it took."""

    content: Annotated[
        bool,
        Meta(description=_("Also log the question and the answer, unredacted. Deleting a chat does not erase a log.")),
    ] = False

    async def __call__(self, request: Request, call_next: Handler) -> Stream:
        began, ending = time.perf_counter(), "stopped"
        updates: list[Update] = []
        try:
            async for update in call_next(request):
                updates.append(update)
                yield update
            ending = ""
        except RefusedError:
            ending = "refused"
            raise
        except Exception as error:
            ending = f"failed: {error.cause if isinstance(error, BackendError) else type(error).__name__}"
            raise
        finally:
            self._write(request, updates, ending, time.perf_counter() - began)

    def _write(self, request: Request, updates: list[Update], ending: str, seconds: float) -> None:
        # A run that resumes a reply counts only its own tokens.
        reply, about = fold(request.reply, updates), fold(Message(request.agent), updates).metadata
        line = {
            "agent": request.agent,
            "user": request.user.name,
            "reply": str(reply.id),
            "model": about.get("model") or request.model,
            "ending": ending or ("waiting" if waiting(reply) else about.get("finish", "stop")),
            "seconds": round(seconds, 3),
            **about.get("usage", {}),
            "tools": [call.name for call in updates if isinstance(call, ToolCall) and call.state == "claimed"],
        }
        if self.content:
            line |= {"question": "\n\n".join(message.text for message in request.messages), "answer": reply.text}
        logger.info("%s", json.dumps(line), extra={"fields": line})
