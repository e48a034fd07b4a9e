"""Our messages as Semantic Kernel's."""

from collections.abc import Iterator
from typing import Any

from pydantic import TypeAdapter, ValidationError
from semantic_kernel.contents import (
    AuthorRole,
    ChatHistory,
    ChatMessageContent,
    FunctionCallContent,
    FunctionResultContent,
    ImageContent,
    TextContent,
)
from semantic_kernel.contents.binary_content import BinaryContent
from semantic_kernel.contents.chat_message_content import CMC_ITEM_TYPES
from semantic_kernel.contents.kernel_content import KernelContent

from agents.connectors.bodies import call_id, carried, system_text, turns
from agents.connectors.failures import excerpt
from agents.connectors.semantic_kernel import NAME
from agents.errors import BackendError, Cause
from agents.messages import Message
from agents.parts import Image, Native, Text, ToolCall, ToolResult
from agents.pipeline import Request

_items: TypeAdapter[Any] = TypeAdapter(CMC_ITEM_TYPES)


class _Calling(ChatMessageContent):
    def to_dict(self, role_key: str = "role", content_key: str = "content") -> dict[str, Any]:
        """With what was said beside the calls, which Semantic Kernel leaves out."""
        return {**super().to_dict(role_key, content_key), content_key: self.content or None}


def dumped(content: KernelContent) -> dict[str, Any]:
    """As JSON from which it can be made again."""
    value: dict[str, Any] = content.model_dump(mode="json", exclude_none=True, exclude={"items"})
    if isinstance(content, ChatMessageContent):
        value["items"] = [dumped(item) for item in content.items]
    elif isinstance(content, BinaryContent) and not content.data:
        value.pop("data_uri", None)
    return value


def history(request: Request) -> ChatHistory:
    text, names = system_text(request, NAME), {c.id: c.name for message in request.messages for c in message.calls}
    system = [ChatMessageContent(role=AuthorRole.SYSTEM, content=text)] if text else []
    try:
        return ChatHistory(messages=[*system, *(c for message in turns(request) for c in _contents(message, names))])
    except (ValidationError, TypeError) as error:
        raise BackendError(Cause.UNSUPPORTED, excerpt(f"Native content is not Semantic Kernel's: {error}")) from None


def _contents(message: Message, names: dict[str, str]) -> Iterator[ChatMessageContent]:
    items: list[Any] = []
    for part in carried(message, NAME):
        match part:
            case Text(text) if items and isinstance(items[-1], TextContent):
                items[-1] = TextContent(text=f"{items[-1].text}\n\n{text}")
            case Text(text):
                items.append(TextContent(text=text))
            case Image():
                items.append(ImageContent(uri=part.url) if part.url else ImageContent(data_uri=part.uri))
            case ToolCall():
                items.append(FunctionCallContent(id=call_id(part.id), name=part.name, arguments=part.arguments))
            case ToolResult():
                yield FunctionResultContent(
                    id=call_id(part.id), name=names[part.id], result=part.text
                ).to_chat_message_content()
            case Native(value=value) if "role" in value:
                yield from _message(message, items)
                whole, items = {**value, "items": [_items.validate_python(item) for item in value.get("items", ())]}, []
                yield ChatMessageContent.model_validate(whole)
            case Native(value=value):
                items.append(_items.validate_python(value))
    yield from _message(message, items)


def _message(message: Message, items: list[Any]) -> Iterator[ChatMessageContent]:
    if items:
        yield (_Calling if message.calls else ChatMessageContent)(role=AuthorRole(message.role), items=items)
