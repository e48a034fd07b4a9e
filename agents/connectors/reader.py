"""A response as updates. Each API has a subclass, which only says what its events mean."""

import binascii
import json
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from typing import Any, ClassVar, Literal

import msgspec

from agents.connectors import pace
from agents.connectors.events import MAX_EVENT_BYTES, Events
from agents.connectors.text import Characters, ThinkTags, storable
from agents.errors import BackendError, Cause
from agents.parts import Image, Native, Part, Text, Thought, ToolCall, Update
from agents.pipeline import Request, Stream
from agents.updates import Finish, Progress, Usage, coalesce

Ending = Literal["stop", "length", "filtered"]

DRAFT_STEP = 1000


class Reader:
    connector: ClassVar[str]
    has_think_tags: ClassVar[bool] = False
    """Its servers may leave a model's thoughts in the text."""

    def __init__(self, request: Request) -> None:
        self.model = request.model
        self.usage: Usage | None = None
        self.ending: Ending | None = None
        """Without one, a body that ends was cut short."""
        self.done = False
        """Whatever follows is not read."""
        self._origin, self._has_spoken = request.origin, False
        self._updates: list[Update] = []
        self._natives: list[Update] = []
        self._held, self._drafted, self._calling = 0, 0, ""
        self._characters, self._tags = Characters(), ThinkTags()

    def read(self, event: bytes) -> None:
        raise NotImplementedError

    def conclude(self) -> None:
        """Called after the last event of a response that has ended well."""

    def say(self, text: str) -> None:
        if text := self._characters.feed(text):
            if self._natives:
                self.add()
            self._updates += self._tags.feed(text) if self.has_think_tags else (Text(text),)

    def think(self, text: str) -> None:
        if text := self._characters.feed(text):
            self.add(Thought(text))

    def draw(self, data: str, media_type: str) -> None:
        try:
            self.add(Image(data=binascii.a2b_base64(data), media_type=storable(media_type)))
        except ValueError:
            raise BackendError(Cause.UNREADABLE, "An image in the reply is not base64.") from None

    def call(self, call_id: str | None, name: str, arguments: object, native: dict[str, Any] | None = None) -> None:
        self._updates += self._tags.close_at_call()
        text = arguments if isinstance(arguments, str) else json.dumps(arguments or {}, ensure_ascii=False)
        self.add(
            ToolCall(storable(call_id or ""), storable(name), storable(text).strip() or "{}", native=self._own(native))
        )

    def keep(self, value: dict[str, Any]) -> None:
        """Have this sent back in later requests. It waits for the next part, so that a retry is still possible."""
        if native := self._own(value):
            self._natives.append(native)

    def wait_for(self, label: str) -> None:
        self._updates.append(Progress(storable(label)))

    def wait_for_call(self, name: str) -> None:
        self._calling = storable(f"Preparing a call to {name[:64] or 'a tool'}")
        self._updates.append(Progress(self._calling, drafted=self._drafted // DRAFT_STEP * DRAFT_STEP))

    def draft(self, piece: str) -> str:
        """Count a piece of a call's arguments, which are paid for even if the call is never finished."""
        before, self._drafted = self._drafted, self._drafted + len(piece)
        if self._drafted // DRAFT_STEP > before // DRAFT_STEP:
            self._updates.append(Progress(self._calling, drafted=self._drafted))
        return self.hold(piece)

    def hold(self, piece: str) -> str:
        """Count a piece that is collected, and not passed on at once."""
        self._held += len(piece)
        if self._held > MAX_EVENT_BYTES:
            raise BackendError(Cause.UNREADABLE, f"The tool calls are larger than {MAX_EVENT_BYTES >> 20} MB.")
        return piece

    def add(self, *updates: Update) -> None:
        # A server that sets thoughts or calls apart leaves no more thoughts in the text.
        self._updates += (*self._tags.close(), *self._natives, *updates)
        self._natives.clear()

    def _own(self, value: dict[str, Any] | None) -> Native | None:
        with suppress(UnicodeError, RecursionError):  # What cannot be stored as it came is of no use to the backend.
            if value and msgspec.json.encode(value):
                return Native(self.connector, value, self._origin)
        return None

    def stream(self, body: AsyncIterator[bytes]) -> Stream:
        events, last_read = Events(), 0

        async def advance() -> None:
            nonlocal last_read
            if self._has_spoken and not self.ending:
                await pace.let_gather(last_read)
            data = await anext(body, None)
            for event in events.close() if data is None else events.feed(data):
                if event == b"[DONE]":
                    self.done = True
                elif not self.done:
                    self.read(event)
            if data is None:
                self.run_out()
            last_read = len(data or b"")

        return self.follow(advance)

    def run_out(self) -> None:
        if not (self.done or self.ending):
            raise BackendError(Cause.DROPPED, "The response ended without a finish reason.")
        self.done = True

    async def follow(self, advance: Callable[[], Awaitable[None]]) -> Stream:
        """Call `advance` until the reply is done, and pass on what each call has added."""
        fault = None
        while not (self.done or fault):
            try:
                await advance()
                if self.done:
                    self.conclude()
                    self.add()
            except Exception as error:  # The words that came before a fault still go out.
                fault = error
            if fault or self.done:
                self._updates += (*self._tags.close(), *filter(None, [self.usage]))
            updates, self._updates = self._updates, []
            for update in coalesce(updates):
                self._has_spoken = self._has_spoken or isinstance(update, Part)
                yield update
        if fault:
            raise fault
        yield Finish(self.ending or "stop", storable(self.model))
