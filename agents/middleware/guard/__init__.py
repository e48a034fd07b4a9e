from collections.abc import Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec
from msgspec import Meta

from agents.components import Backend, Layer, Lines
from agents.context import title
from agents.errors import BackendError, RefusedError, RunError
from agents.history import History
from agents.messages import Message
from agents.middleware import arguments
from agents.middleware.guard.screening import ModerationSieve, PhraseSieve
from agents.middleware.sieve import sift
from agents.model_call import ask_aside
from agents.parts import File, ToolCall, ToolResult
from agents.perspective import WITHHELD, audible
from agents.pipeline import Handler, Request, Stream
from agents.recall import FIRST_READ
from agents.registry import middleware
from agents.translation import translatable as _
from agents.updates import Finish, Remember

if TYPE_CHECKING:
    from agents.middleware.guard.phrases import Phrases

MODERATION_MODEL = "omni-moderation-latest"
REFUSAL = _("This agent cannot help with that.")

Check = Literal["both", "input", "output"]


@middleware.register("guard")
class Guard(Layer, frozen=True):
    """Refuses a message, or stops a reply, that holds a listed phrase or that a moderation endpoint flags."""

    phrases: Annotated[Lines, Meta(description=_("One on each line. Whole words match, in any case."))] = ()
    backend: Annotated[
        Backend, Meta(title=_("Moderation backend"), description=_("Its /moderations endpoint judges the text."))
    ] = None
    model: Annotated[str, Meta(title=_("Moderation model"), description=_("As it names it."))] = MODERATION_MODEL
    check: Annotated[Check, Meta(description=_("What people send, or what they get."))] = "both"
    message: Annotated[str, Meta(min_length=1, description=_("What the person is told."))] = REFUSAL

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.phrases or self.backend):
            raise ValueError("phrases must hold at least one phrase, unless there is a moderation backend.")
        if self.backend and not getattr(self.backend, "moderates", False):
            raise ValueError("backend has no moderation endpoint.")
        _compiled(self.phrases)

    async def __call__(self, request: Request, call_next: Handler) -> Stream:
        if self.check != "output":
            if not request.reply.parts:
                # The question is already stored. However this check ends, only passing it lets a later turn send it.
                yield Remember(WITHHELD, True)
                await self._judge(request, "\n\n".join(await _sent(request)))
                await self._judge_earlier_questions(request)
                yield Remember(WITHHELD, False)
            await self._judge_personal_instructions(request)  # They may have changed during an approval.
        stream = call_next(request)
        async for update in stream if self.check == "input" else self._screened(request, stream):
            yield update

    async def _judge_earlier_questions(self, request: Request) -> None:
        """Those that were imported, or put to another agent. This model is about to hear them too."""
        if request.history and not request.is_hearsay:
            earlier = await _since_last_passed(request.history, request.agent)
            try:
                await self._judge(request, "\n\n".join(_asked(audible(earlier))))
            except RefusedError:
                raise RefusedError(
                    _("This agent refuses an earlier message here. Edit that one, or start a new conversation.")
                ) from None

    async def _judge_personal_instructions(self, request: Request) -> None:
        try:
            await self._judge(request, request.user.instructions)
        except RefusedError:
            raise RefusedError(
                _("This agent refuses your personal instructions. Change them under Settings.")
            ) from None

    async def _screened(self, request: Request, stream: Stream) -> Stream:
        if self.phrases:
            stream = sift(stream, partial(PhraseSieve, _compiled(self.phrases), self.message))
        if self.backend:
            stream = sift(stream, partial(ModerationSieve, partial(self._moderate, request)))
        async for update in stream:
            if isinstance(update, ToolCall) and update.state == "asked":
                await self._judge(request, "\n".join(arguments.values(update.arguments)))
            elif isinstance(update, Remember) and update.key == title.KEY:
                try:
                    await self._judge(request, update.value)
                except RunError:  # The reply has passed, and can do without a title.
                    continue
            yield update

    async def _judge(self, request: Request, text: str) -> None:
        if self.phrases:
            await PhraseSieve(_compiled(self.phrases), self.message).feed(text, last=True)
        await self._moderate(request, text)

    async def _moderate(self, request: Request, text: str) -> None:
        if not (self.backend and text.strip()):
            return
        try:
            updates = await ask_aside(
                request, text, purpose="moderation", connector=self.backend, model=self.model, instructions=""
            )
        except BackendError as error:
            raise RunError(f"The text could not be moderated. {error.explanation}", error.detail) from None
        if any(isinstance(update, Finish) and update.reason == "filtered" for update in updates):
            raise RefusedError(self.message)


async def _sent(request: Request) -> list[str]:
    """The texts that come from the person. A team's replies do not, unless the person may have made them up."""
    if not request.is_hearsay:
        return _asked(request.messages)
    described = [request.output_schema, *((t.name, t.description, t.schema) for t in request.tools if t.is_callers)]
    texts = list(arguments.values(msgspec.json.encode(list(filter(None, described))).decode()))
    for message in (*(await request.history.since(0) if request.history else ()), *request.messages):
        texts += [part.text for part in message.parts if isinstance(part, File | ToolResult)]
        texts += [value for call in message.calls for value in (call.name, *arguments.values(call.arguments))]
        texts += [message.name if message.name not in ("user", request.agent) else "", message.text]
    return list(filter(None, texts))


def _asked(messages: Sequence[Message]) -> list[str]:
    sent = [message for message in messages if message.role != "assistant"]
    return [part.text for m in sent for part in m.parts if isinstance(part, File)] + [m.text for m in sent]


async def _since_last_passed(history: History, agent: str) -> Sequence[Message]:
    """No more of the history is read than it takes to find the last reply whose question this agent let through."""
    count = FIRST_READ
    while True:
        earlier = await history.since(history.length - count)
        passed = [at for at, m in enumerate(earlier) if m.name == agent and m.metadata.get(WITHHELD) is False]
        if passed or len(earlier) == history.length:
            return earlier[passed[-1] + 1 :] if passed else earlier
        count *= 8


@lru_cache(maxsize=64)
def _compiled(phrases: tuple[str, ...]) -> Phrases:
    from agents.middleware.guard.phrases import Phrases

    return Phrases(phrases)
