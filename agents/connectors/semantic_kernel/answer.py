"""Semantic Kernel's messages, whole or in pieces, as updates."""

from collections.abc import Sequence
from typing import Any

import msgspec
from semantic_kernel.contents import (
    ChatMessageContent,
    FinishReason,
    FunctionCallContent,
    ImageContent,
    ReasoningContent,
    TextContent,
)
from semantic_kernel.contents.binary_content import BinaryContent

from agents.connectors.failures import second_choice
from agents.connectors.openai_chat.calls import Calls, Fragment, Function
from agents.connectors.openai_chat.chunks import Counts
from agents.connectors.openai_chat.response import usage_of
from agents.connectors.reader import Ending, Reader
from agents.connectors.semantic_kernel import NAME
from agents.connectors.semantic_kernel.contents import dumped
from agents.parts import File, Image
from agents.pipeline import Request

_ENDINGS: dict[FinishReason, Ending] = {FinishReason.LENGTH: "length", FinishReason.CONTENT_FILTER: "filtered"}


class KernelReader(Reader):
    connector = NAME
    has_think_tags = True

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._calls = Calls(self.draft)

    def read_contents(self, contents: Sequence[ChatMessageContent]) -> None:
        if len(contents) > 1 or any(getattr(content, "choice_index", 0) for content in contents):
            raise second_choice()
        for content in contents:
            self.model = _text_at(content.inner_content, "model") or content.ai_model_id or self.model
            # Its OpenAI service drops thoughts, and a streamed refusal.
            for choice in _at(content.inner_content, "choices") or ():
                said = _at(choice, "delta") or _at(choice, "message")
                self.think(_text_at(said, "reasoning_content") or _text_at(said, "reasoning"))
                self.say(_text_at(_at(choice, "delta"), "refusal"))
            for item in content.items:
                self._read_item(item)
            if content.finish_reason:
                self.ending = _ENDINGS.get(content.finish_reason, "stop")
            if usage := content.metadata.get("usage"):
                self.usage = usage_of(msgspec.convert(usage, Counts, from_attributes=True, strict=False))

    def conclude(self) -> None:
        for call in self._calls.begun:
            self.call(call.id, call.name, "".join(call.pieces))

    def _read_item(self, item: Any) -> None:
        if isinstance(item, ReasoningContent):
            self.think(item.text or "")
        elif isinstance(item, TextContent):
            self.say(item.text)
        elif isinstance(item, FunctionCallContent):
            arguments = item.arguments if isinstance(item.arguments, str | None) else dict(item.arguments)
            self.wait_for_call(self._calls.add(Fragment(item.index, item.id, Function(item.name, arguments))))
        elif isinstance(item, BinaryContent):
            url, data = ("", bytes(item.data)) if item.data else (str(item.uri), b"")
            self.add(
                Image(url, data, item.mime_type if data else "")
                if isinstance(item, ImageContent)
                else File("file", url, data, item.mime_type)
            )
        else:
            self.keep(dumped(item))


def _at(value: object, name: str) -> Any:
    return value.get(name) if isinstance(value, dict) else getattr(value, name, None)


def _text_at(value: object, name: str) -> str:
    """The `openai` SDK does not check the types of what a server has sent."""
    return msgspec.convert(_at(value, name) or "", str)
