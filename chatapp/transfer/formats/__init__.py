"""One module for each product. Only Parley's format is specified, so the others take every key as optional."""

from collections.abc import Callable
from typing import Any

from chatapp.transfer.chats import Chat
from chatapp.transfer.formats import chatgpt, claude, librechat, open_webui, parley


def reader_of(value: object) -> Callable[[dict[str, Any]], Chat] | None:
    match value:
        case {"parley": _, "turns": _}:
            return parley.read
        case {"mapping": _}:
            return chatgpt.read
        case {"chat_messages": _}:
            return claude.read
        case {"chat": {"history": _} | {"messages": _}} | {"history": {"messages": _}}:
            return open_webui.read
        case {"conversationId": _, "messages": _} | {"conversationId": _, "messagesTree": _}:
            return librechat.read
    return None
