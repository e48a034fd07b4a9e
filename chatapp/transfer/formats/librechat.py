"""LibreChat: one conversation to a file, as a list or as a nested tree, and with no mark on the shown branch."""

import re
from collections import Counter
from collections.abc import Iterator

from django.utils.translation import gettext as _

from agents import Part, Text, Thought
from chatapp.conversations.models import Status
from chatapp.transfer.chats import Chat, Node, arranged, when
from chatapp.transfer.formats import loose
from chatapp.transfer.formats.loose import Table, key, string, table, tables

PRODUCT = "LibreChat"

_THINKING = re.compile(r"\s*:::thinking\n(.*?)\n:::\s*", re.DOTALL)


def read(value: Table) -> Chat:
    options, nodes = table(value.get("options")), list[Node]()
    losses = Counter({_("System prompts"): int(bool(options.get("promptPrefix")))})
    waiting: list[tuple[Table, str | None]] = [
        (m, None) for m in reversed(tables(value.get("messagesTree") or value.get("messages")))
    ]
    while waiting:
        message, parent = waiting.pop()
        before = nodes[-1].id if nodes and "messagesTree" not in value else None
        parent = parent or key(message.get("parentMessageId", before))
        node = Node(key(message.get("messageId")) or str(len(nodes)), parent, time=when(message.get("createdAt")))
        nodes.append(_filled(node, message, string(message.get("model"), options.get("model")), losses))
        waiting += [(child, node.id) for child in reversed(tables(message.get("children")))]
    turns, leaf = arranged(nodes, None)
    return Chat(PRODUCT, key(value["conversationId"]) or "", string(value.get("title")), turns, leaf, losses=losses)


def _filled(node: Node, message: Table, model: str, losses: Counter[str]) -> Node:
    node.role = "user" if message.get("isCreatedByUser") else "assistant"
    blocks, text = tables(message.get("content")), string(message.get("text"))
    errors = [string(b.get("error"), _text(b.get("text"))) for b in blocks if b.get("type") == "error"]
    error = "\n".join(errors) or (string(text, _("The export gives no cause.")) if message.get("error") else "")
    content = list(_content(node.id, blocks, losses))
    if node.role == "assistant" and not content and (thinking := _THINKING.match(text)):
        content, text = loose.words(Thought, thinking[1]), text[thinking.end() :]
    if not any(isinstance(part, Text) for part in content) and (node.role == "user" or text != error):
        content += loose.words(Text, text)
    node.parts = [*map(_file, tables(message.get("files"))), *content, *map(_file, _made(message))]
    if message.get("unfinished") and node.role == "assistant":
        node.status = Status.STOPPED
    return loose.sign(node, PRODUCT, model, error)


def _content(message_id: str, blocks: list[Table], losses: Counter[str]) -> Iterator[Part]:
    for number, block in enumerate(blocks):
        match block.get("type"):
            case "text":
                yield from loose.words(Text, _text(block.get("text")))
            case "think":
                yield from loose.words(Thought, _text(block.get("think")))
            case "tool_call":
                call, call_id = table(block.get("tool_call")), f"{message_id}-{number}"
                call = table(call.get("function")) or call
                yield loose.call(call_id, string(call.get("name")), call.get("args") or call.get("arguments"))
                yield loose.result(call_id, call.get("output"))
            case "image_file":
                yield _file({**table(block.get("image_file")), "type": "image/"})
            case "image_url":
                url = string(block.get("image_url"), table(block.get("image_url")).get("url"))
                yield loose.inline_image(url, "") or loose.asset(None, "", is_image=True)
            case "error":
                pass
            case kind:
                losses[loose.unknown(kind)] += 1


def _made(message: Table) -> list[Table]:
    """The files that its tools made. Their other attachments are search results."""
    return [file for file in tables(message.get("attachments")) if file.get("filename")]


def _file(file: Table) -> Part:
    name = string(file.get("filename"), string(file.get("filepath")).rpartition("/")[2])
    if text := string(file.get("text")):
        return loose.extracted(name, text)
    return loose.asset(key(file.get("file_id")), name, string(file.get("type")))


def _text(value: object) -> str:
    return string(value, table(value).get("value"))
