"""What a reader of a link gets of each turn."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from agents import Data, File, Image, Message, Part, Text, ToolResult
from chatapp.conversations import branches
from chatapp.rendering.templatetags.turns import rendered_parts
from chatapp.sharing.models import Share


def page(share: Share, depth: int) -> dict[str, Any]:
    """The context of `sharing/turns.html`. It holds nothing of a turn that a reader may not see."""
    turns, shown = branches.onwards(share.conversation_id, share.leaf_id, depth), []
    for turn in turns:
        label = turn.message.metadata.get("label", turn.message.name)
        # Among the metadata are passages, of documents that a reader may have no access to.
        turn.message = message = replace(turn.message, parts=tuple(_said(turn.message)), metadata={})
        parts = list(rendered_parts(turn, share.file_url))
        shown.append({"role": message.role, "label": label, "status": turn.status, "parts": parts})
    has_more = turns and turns[-1].pk != share.leaf_id
    return {"share": share, "turns": shown, "next_depth": turns[-1].depth + 1 if has_more else None}


def _said(message: Message) -> Iterator[Part]:
    """No thoughts, and no tool traffic, which may hold more of someone's data than the reply chose to repeat."""
    for part in message.parts:
        if isinstance(part, Text | Data | Image | File):
            yield part
        elif isinstance(part, ToolResult):
            yield from part.images
