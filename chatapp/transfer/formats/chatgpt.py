"""ChatGPT: a `mapping` of nodes. Only `parent` can be relied on, and `current_node` ends the shown branch."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

import msgspec
from django.utils.translation import gettext as _

from agents import Part, Text, Thought
from agents.quoting import fenced
from chatapp.conversations.models import Place, Status
from chatapp.transfer.chats import Chat, Node, arranged, when
from chatapp.transfer.formats import loose
from chatapp.transfer.formats.loose import Table, key, string, table, tables

PRODUCT = "ChatGPT"

# What its page turns into citations and widgets, in private-use characters and in the older brackets.
_MARKER = re.compile("\ue200([^\ue200\ue201]*)\ue201|【[0-9:]+†[^【】]*】|[\ue200-\ue206]")
_BOOKKEEPING = ("reasoning_recap", "model_editable_context", "user_editable_context")
_REASONER = "a8km123"  # The tool as which the first reasoning models wrote their thoughts.
_ENDINGS = {"interrupted": Status.STOPPED, "max_tokens": Status.TRUNCATED}


def read(value: Table) -> Chat:
    losses: Counter[str] = Counter()
    nodes = [_node(node_id, table(node), losses) for node_id, node in value["mapping"].items()]
    turns, leaf = arranged(nodes, key(value.get("current_node")), when(value.get("create_time")))
    is_pinned = value.get("is_starred") or value.get("pinned_time")
    place = Place.ARCHIVED if value.get("is_archived") else Place.PINNED if is_pinned else Place.LISTED
    chat_id = key(value.get("conversation_id"), value.get("id")) or ""
    return Chat(
        PRODUCT, chat_id, string(value.get("title")), turns, leaf, when(value.get("update_time")), place, losses
    )


def _node(node_id: str, node: Table, losses: Counter[str]) -> Node:
    message = table(node.get("message"))
    about, role = table(message.get("metadata")), table(message.get("author")).get("role")
    content, recipient = table(message.get("content")), string(message.get("recipient"), "all")
    made = Node(node_id, key(node.get("parent")), "user" if role == "user" else "assistant")
    made.time = when(message.get("create_time"))
    if content.get("content_type") == "user_editable_context":
        losses[_("Custom instructions, which you can enter under Settings")] += 1
    if report := _research_report(about):
        message, role, recipient = report, "assistant", "all"
        about, content = table(report.get("metadata")), table(report.get("content"))
    if role in (None, "system") or about.get("is_visually_hidden_from_conversation"):
        return made
    if role == "tool" and table(message.get("author")).get("name") == _REASONER:
        made.parts = [Thought(part.text) for part in _speech(content, about, False, losses) if isinstance(part, Text)]
    elif recipient.startswith("canmore."):  # A canvas is the reply's own work, and is nowhere else in the conversation.
        text = string(content.get("text")) or "".join(p for p in content.get("parts") or () if isinstance(p, str))
        made.parts = [loose.call(node_id, "canvas", text), loose.result(node_id, "")]
    elif role == "tool" or recipient != "all":
        made.parts = [*_pointers(content, about, losses), *_charts(about)] if role == "tool" else []
        if not made.parts:
            losses[_("Steps of ChatGPT’s own tools, such as searching or running code")] += 1
    else:
        made.parts = [*_pointers(content, about, losses), *_speech(content, about, role == "user", losses)]
    if made.parts and role == "assistant":
        made.status = _ENDINGS.get(string(table(about.get("finish_details")).get("type")), Status.COMPLETE)
    return loose.sign(made, PRODUCT, string(about.get("model_slug")))


def _research_report(about: Table) -> Table:
    """Deep research delivers its report as the state of a widget, in a node that may be hidden."""
    state = table(about.get("chatgpt_sdk")).get("widget_state")
    with suppress(ValueError):
        return table(table(msgspec.json.decode(state) if isinstance(state, str) else state).get("report_message"))
    return {}


def _speech(content: Table, about: Table, is_typed: bool, losses: Counter[str]) -> Iterator[Part]:
    kind = content.get("content_type")
    if kind == "thoughts":
        thoughts = [(string(t.get("summary")), string(t.get("content"))) for t in tables(content.get("thoughts"))]
        yield from loose.words(
            Thought, "\n\n".join(f"**{head}**\n\n{text}" if head else text for head, text in thoughts)
        )
    elif kind == "code":
        yield Text(fenced(string(content.get("text")), string(content.get("language"))))
    elif kind not in _BOOKKEEPING:
        parts = content.get("parts")
        if not isinstance(parts, list):
            parts = [string(parts, content.get("text"), content.get("content"))]
            losses[loose.unknown(kind)] += not parts[0]
        for part in parts:
            text = string(part, table(part).get("text"))
            yield from loose.words(Text, text if is_typed else _unmarked(text, about, losses))


def _pointers(content: Table, about: Table, losses: Counter[str]) -> Iterator[Part]:
    """An image is both a part and an attachment. A document is only the latter."""
    attached = {string(file.get("id")): file for file in tables(about.get("attachments"))}
    for part in tables(content.get("parts")):
        kind = string(part.get("content_type"))
        if kind == "image_asset_pointer":
            file_id = _file_id(part.get("asset_pointer"))
            if "#" not in file_id:  # Such a one is a page of a document, as a tool has shown it to the model.
                yield loose.asset(file_id, string(attached.pop(file_id, {}).get("name")), is_image=True)
        elif "audio" in kind and "text" not in part:
            losses[_("Voice recordings, whose transcripts are kept")] += 1
        elif "text" not in part:
            losses[loose.unknown(kind)] += 1
    for file_id, file in attached.items():
        yield loose.asset(file_id, string(file.get("name")), string(file.get("mime_type"), file.get("mimeType")))


def _charts(about: Table) -> Iterator[Part]:
    for output in tables(table(about.get("aggregate_result")).get("messages")):
        if output.get("image_url"):
            yield loose.asset(_file_id(output["image_url"]), "", is_image=True)


def _file_id(pointer: object) -> str:
    return string(pointer).rpartition("://")[2]


def _unmarked(text: str, about: Table, losses: Counter[str]) -> str:
    """A citation becomes a link where the export says to what. An entity leaves its name, a formula its TeX."""
    links = {string(r.get("matched_text")): string(r.get("alt")) for r in tables(about.get("content_references"))}
    sources = {
        key(c.get("start_ix")): string(table(c.get("metadata")).get("url")) for c in tables(about.get("citations"))
    }

    def plain(marker: re.Match[str]) -> str:
        kind, *arguments = (marker[1] or "").split("\ue202")
        if link := links.get(marker[0]):
            return link
        if url := sources.get(str(marker.start())):
            return f" (<{url}>)"
        with suppress(ValueError, LookupError, RecursionError):
            if kind.endswith("entity"):
                return string(msgspec.json.decode(arguments[0])[1])
            if kind in ("url", "link_title", "video", "navlist"):
                return arguments[0]
            if kind == "genui":
                [(widget, state)] = table(msgspec.json.decode(arguments[0])).items()
                if "math" in widget and (formula := string(table(state).get("content"))):
                    return f"$${formula}$$"
        losses[_("Citations and widgets whose content is not in the export")] += len(marker[0]) > 1
        return ""

    return _MARKER.sub(plain, text)
