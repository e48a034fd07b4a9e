"""Messages from the JSON of AgentScope (0.0.5 and 2) and of Microsoft Agent Framework."""

import base64
import json
from collections.abc import Iterator
from datetime import UTC, datetime, tzinfo
from typing import Any
from uuid import NAMESPACE_OID, UUID, uuid4, uuid5

import msgspec
from msgspec.structs import replace

from agents.messages import Message
from agents.parts import Image, Part, Text, Thought, ToolCall, ToolResult, Unknown

Json = dict[str, Any]

_READ = {
    *("__type", "type", "id", "message_id", "name", "author_name", "role", "content", "contents", "url"),
    *("timestamp", "created_at", "metadata", "additional_properties"),
}
_OUTCOMES: Json = {"success": "done", "error": "failed", "denied": "denied"}


def load(data: str | bytes, *, time_zone: tzinfo = UTC) -> Message:
    """One message, or a `ValueError`. AgentScope writes times without a zone, so they are read in `time_zone`.

    Content that has no part here is kept as a part of the kind `foreign`. Fields that have no place here, and an id
    that is no UUID, are kept in `metadata["foreign"]`.
    """
    return _message(msgspec.json.decode(data, type=Json), time_zone)


def load_conversation(data: str | bytes, *, time_zone: tzinfo = UTC) -> list[Message]:
    """A list of messages. Results that stand in a message of their own join the turn that made the calls."""
    turns: list[Message] = []
    for stored in msgspec.json.decode(data, type=list[Json]):
        message = _message(stored, time_zone)
        if message.role == "tool" and turns and turns[-1].calls:
            turns[-1] = replace(turns[-1], parts=turns[-1].parts + message.parts)
        else:
            turns.append(message)
    return turns


def _message(stored: Json, time_zone: tzinfo) -> Message:
    if not stored.keys() & {"content", "contents"}:
        raise ValueError("This is no message of AgentScope or Agent Framework: it has no content.")
    others = {key: value for key, value in stored.items() if key not in _READ and value is not None}
    role: Any = stored.get("role") or "assistant"
    given_id = stored.get("id") or stored.get("message_id")
    try:
        message_id = UUID(str(given_id)) if given_id else uuid4()
    except ValueError:
        message_id, others["id"] = uuid5(NAMESPACE_OID, json.dumps(stored)), given_id
    try:
        written = stored.get("created_at") or stored.get("timestamp")
        time = datetime.fromisoformat(written) if written else datetime.now(UTC)
        metadata = stored.get("metadata") or stored.get("additional_properties") or {}
        if not isinstance(metadata, dict):
            metadata, others["metadata"] = {}, metadata
        return Message(
            name=str(stored.get("name") or stored.get("author_name") or role),
            parts=tuple(_parts(stored)),
            role=role,
            id=message_id,
            time=time if time.tzinfo else time.replace(tzinfo=time_zone),
            metadata=metadata | ({"foreign": others} if others else {}),
        )
    except (TypeError, AttributeError) as error:
        raise ValueError(f"A field of this message has the wrong type: {error}") from None


def _parts(stored: Json) -> Iterator[Part]:
    content = stored.get("contents", stored.get("content"))
    if "__type" in stored or not isinstance(content, list):  # In AgentScope 0.0.5, content is any value.
        if content not in (None, ""):
            yield (Thought if stored.get("__type") == "Tht" else Text)(_as_text(content))
    else:
        yield from map(_part, content)
    urls = stored.get("url") or []
    yield from (_part({"type": "uri", "uri": url}) for url in ([urls] if isinstance(urls, str) else urls))


def _part(block: Any) -> Part:
    match block:
        case {"type": "text", "text": str(text)}:
            return Text(text)
        case {"type": "thinking", "thinking": str(text)} | {"type": "text_reasoning", "text": str(text)}:
            return Thought(text)
        case {"type": "tool_call", "id": str(call_id), "name": str(name)} | {
            "type": "function_call",
            "call_id": str(call_id),
            "name": str(name),
        }:
            # Claimed, so that what may have run elsewhere never runs here.
            return ToolCall(call_id, name, _as_text(block.get("input") or block.get("arguments") or {}), "claimed")
        case {"type": "tool_result", "id": str(call_id)}:
            return _result(call_id, block.get("output"), _OUTCOMES.get(block.get("state", "success"), "unknown"))
        case {"type": "function_result", "call_id": str(call_id)}:
            output = block.get("items") or _as_text(block.get("result", ""))
            return _result(call_id, output, "failed" if block.get("exception") else "done")
        case {"type": "data" | "uri"} if image := _image(block):
            return image
    return Unknown({"type": "foreign", "block": block})


def _result(call_id: str, output: object, outcome: Any) -> ToolResult:
    parts = list(map(_part, output)) if isinstance(output, list) else [Text(_as_text(output))]
    texts = [part.text if isinstance(part, Text) else _as_text(part) for part in parts if not isinstance(part, Image)]
    return ToolResult(call_id, "\n".join(texts), outcome, tuple(part for part in parts if isinstance(part, Image)))


def _image(block: Json) -> Image | None:
    source = block.get("source") or block
    address, data = source.get("url") or source.get("uri") or "", source.get("data") or ""
    image = Image(address, base64.b64decode(data), source.get("media_type") or "", block.get("name") or "")
    return image if image.media_type.startswith("image/") else None


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
