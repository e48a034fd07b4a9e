"""Reading JSON in which anything may be absent, null or of another type."""

import json
import mimetypes
from contextlib import suppress
from typing import Any

from django.utils.translation import gettext as _

from agents import File, Image, Part, Text, Thought, ToolCall, ToolResult
from chatapp.conversations.hearing import IMPORTED
from chatapp.conversations.models import Status
from chatapp.conversations.models.attachments import ATTACHMENT_SCHEME
from chatapp.transfer.chats import Node

Table = dict[str, Any]


def table(value: object) -> Table:
    return value if isinstance(value, dict) else {}


def tables(value: object) -> list[Table]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def string(*values: object) -> str:
    """The first that is text, and not empty."""
    return next((value for value in values if isinstance(value, str) and value), "")


def key(*values: object) -> str | None:
    return next((str(value) for value in values if isinstance(value, str | int) and value != ""), None)


def unknown(kind: object) -> str:
    """What the report calls content that a reader does not know."""
    return _("Content of the kind “%(kind)s”") % {"kind": kind}


def words(kind: type[Text | Thought], text: str) -> list[Part]:
    return [kind(text)] if text.strip() else []


def asset(file_id: str | None, name: str, media_type: str = "", *, is_image: bool = False) -> Image | File:
    """A file that may be in the bundle."""
    media_type = media_type or mimetypes.guess_type(name)[0] or "application/octet-stream"
    url = f"{ATTACHMENT_SCHEME}{file_id or ''}"
    return Image(url, name=name) if is_image or media_type.startswith("image/") else File(name, url, b"", media_type)


def inline_image(url: str, name: str) -> Image | None:
    with suppress(ValueError):
        if url.startswith("data:image/") and (image := Image(url, name=name)).data:
            return image
    return None


def extracted(name: str, text: str) -> File:
    """The text that a product read from a document, where the document itself is not exported."""
    is_text = name and (mimetypes.guess_type(name)[0] or "text/").startswith(("text/", "application/json"))
    return File(name if is_text else f"{name or 'pasted'}.txt", data=text.encode(), media_type="text/plain")


def call(call_id: str, name: str, arguments: object) -> ToolCall:
    text = arguments if isinstance(arguments, str) else json.dumps(arguments or {}, ensure_ascii=False)
    return ToolCall(call_id, name or "tool", text, "claimed")


def result(call_id: str, content: object, *, failed: bool = False) -> ToolResult:
    if isinstance(content, list):
        content = "\n\n".join(
            string(table(item).get("text")) or json.dumps(item, ensure_ascii=False) for item in content
        )
    text = content if isinstance(content, str) else "" if content is None else json.dumps(content, ensure_ascii=False)
    return ToolResult(call_id, text, "failed" if failed else "done")


def sign(node: Node, product: str, model: str = "", error: str = "") -> Node:
    """Say where a node is from, who wrote it, and why it failed if it did."""
    node.name = "user" if node.role == "user" else product
    node.metadata = {IMPORTED: product}
    if node.role == "assistant":
        node.metadata |= {"label": product, "model": model}
        if error:
            node.status, node.metadata["error"] = Status.FAILED, {"explanation": error}
    return node
