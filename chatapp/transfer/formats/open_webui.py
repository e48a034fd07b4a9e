"""Open WebUI: the tree is in `history`. The list beside it is out of date, and only the oldest chats have no other."""

import html
import re
from collections import Counter
from collections.abc import Iterator

from django.utils.translation import gettext as _

from agents import Part, Text, Thought
from chatapp.conversations.models import Place, Status
from chatapp.transfer.chats import Chat, Node, arranged, when
from chatapp.transfer.formats import loose
from chatapp.transfer.formats.loose import Table, key, string, table, tables

PRODUCT = "Open WebUI"

# How older versions keep reasoning and tool calls inside the text.
_DETAILS = re.compile(
    r'<details type="(reasoning|tool_calls)"([^<>]*)>\s*(?:<summary>[^<]*</summary>)?(.*?)(?:</details>\n?|\Z)',
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r' (\w+)="([^"]*)"')
_QUOTE = re.compile(r"^> ?", re.MULTILINE)


def read(value: Table) -> Chat:
    chat, losses = table(value.get("chat")) or value, Counter[str]()
    history = table(chat.get("history"))
    if not (messages := table(history.get("messages"))):
        messages = {str(n): {**m, "parentId": n - 1} for n, m in enumerate(tables(chat.get("messages")))}
    nodes = [_node(message_id, table(message), losses) for message_id, message in messages.items()]
    current = key(history.get("currentId"), value.get("current_message_id"))
    turns, leaf = arranged(nodes, current, when(value.get("created_at") or chat.get("timestamp")))
    losses[_("Tags")] += len(table(value.get("meta")).get("tags") or ())
    losses[_("Places in folders, which the export does not name")] += bool(value.get("folder_id"))
    losses[_("System prompts")] += bool(chat.get("system") or table(chat.get("params")).get("system"))
    place = Place.ARCHIVED if value.get("archived") else Place.PINNED if value.get("pinned") else Place.LISTED
    chat_id, title = key(value.get("id"), chat.get("id")) or "", string(value.get("title"), chat.get("title"))
    return Chat(PRODUCT, chat_id, title, turns, leaf, when(value.get("updated_at")), place, losses)


def _node(message_id: str, message: Table, losses: Counter[str]) -> Node:
    node = Node(message_id, key(message.get("parentId")), time=when(message.get("timestamp")))
    files, text = list(_files(message, losses)), string(message.get("content"))
    if message.get("role") == "system":
        losses[_("System prompts")] += 1
        return node
    if message.get("role") == "user":
        node.role, node.parts = "user", [*files, *loose.words(Text, text)]
        return loose.sign(node, PRODUCT)
    output = list(_output(tables(message.get("output")), losses))
    if not any(isinstance(part, Text) for part in output):
        output += [part for part in _unfolded(text) if isinstance(part, Text) or not output]
    node.parts = [*output, *files]
    if message.get("done") is False:
        node.status = Status.STOPPED
    about = table(message.get("annotation"))
    if about.get("rating") in (1, -1):
        node.feedback = {"rating": "up" if about["rating"] == 1 else "down", "comment": string(about.get("comment"))}
    losses[_("Lists of sources")] += bool(message.get("sources"))
    error = message.get("error")
    cause = string(table(error).get("content"), error, _("The export gives no cause.")) if error else ""
    return loose.sign(node, PRODUCT, string(message.get("modelName"), message.get("model")), cause)


def _output(items: list[Table], losses: Counter[str]) -> Iterator[Part]:
    for item in items:
        text = "".join(string(piece.get("text")) for piece in tables(item.get("content") or item.get("summary")))
        match item.get("type"):
            case "message":
                yield from loose.words(Text, text)
            case "reasoning":
                yield from loose.words(Thought, text)
            case "function_call":
                yield loose.call(string(item.get("call_id")), string(item.get("name")), item.get("arguments"))
            case "function_call_output":
                yield loose.result(string(item.get("call_id")), item.get("output"))
            case kind:
                losses[loose.unknown(kind)] += 1


def _unfolded(text: str) -> Iterator[Part]:
    end = 0
    for details in _DETAILS.finditer(text):
        yield from loose.words(Text, text[end : details.start()])
        end = details.end()
        if details[1] == "reasoning":
            yield from loose.words(Thought, html.unescape(_QUOTE.sub("", details[3].strip())))
        else:
            about = {name: html.unescape(value) for name, value in _ATTRIBUTE.findall(details[2])}
            yield loose.call(f"call-{end}", about.get("name", ""), about.get("arguments"))
            yield loose.result(f"call-{end}", about.get("result", details[3].strip()))
    yield from loose.words(Text, text[end:])


def _files(message: Table, losses: Counter[str]) -> Iterator[Part]:
    for file in tables(message.get("files")):
        stored, url = table(file.get("file")), string(file.get("url"))
        name = string(file.get("name"), stored.get("filename"))
        media_type = string(file.get("content_type"), table(stored.get("meta")).get("content_type"))
        is_image = file.get("type") == "image" or media_type.startswith("image/")
        if inline := loose.inline_image(url, name):
            yield inline
        elif not is_image and (text := string(table(stored.get("data")).get("content"))):
            yield loose.extracted(name, text)
        elif is_image or file.get("type") == "file":
            file_id = key(file.get("id"), url.removesuffix("/content").rpartition("/")[2])
            yield loose.asset(file_id, name, media_type, is_image=is_image)
        else:
            losses[_("Lists of sources")] += 1
