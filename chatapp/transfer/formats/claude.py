"""Claude: a flat list of messages, which is a tree in newer exports and a line in older ones."""

from collections import Counter
from collections.abc import Iterator

from agents import Part, Text, Thought
from chatapp.conversations.models import Place
from chatapp.transfer.chats import Chat, Node, arranged, when
from chatapp.transfer.formats import loose
from chatapp.transfer.formats.loose import Table, key, string, table, tables

PRODUCT = "Claude"


def read(value: Table) -> Chat:
    losses: Counter[str] = Counter()
    nodes: list[Node] = []
    messages = tables(value["chat_messages"])
    is_tree = any(message.get("parent_message_uuid") for message in messages)
    for number, message in enumerate(messages):
        before = nodes[-1].id if nodes else None
        parent = key(message.get("parent_message_uuid", before)) if is_tree else before
        node = Node(key(message.get("uuid")) or str(number), parent, time=when(message.get("created_at")))
        node.role = "user" if message.get("sender") in ("human", "user") else "assistant"
        content = list(_content(node.id, tables(message.get("content")), losses))
        node.parts = [*_files(message), *(content or loose.words(Text, string(message.get("text"))))]
        nodes.append(loose.sign(node, PRODUCT, string(value.get("model"))))
    turns, leaf = arranged(nodes, key(value.get("current_leaf_message_uuid")), when(value.get("created_at")))
    place = Place.PINNED if value.get("is_starred") else Place.LISTED
    chat_id, title = key(value.get("uuid")) or "", string(value.get("name"))
    return Chat(PRODUCT, chat_id, title, turns, leaf, when(value.get("updated_at")), place, losses)


def _content(message_id: str, blocks: list[Table], losses: Counter[str]) -> Iterator[Part]:
    """Artifacts are tool calls, so those are kept. Older exports give a call no id, and its result comes next."""
    unanswered: list[str] = []
    for number, block in enumerate(blocks):
        match block.get("type"):
            case "thinking":
                yield from loose.words(Thought, string(block.get("thinking")))
            case "tool_use":
                unanswered.append(call_id := key(block.get("id")) or f"{message_id}-{number}")
                yield loose.call(call_id, string(block.get("name")), block.get("input"))
            case "tool_result" if unanswered:
                call_id = named if (named := string(block.get("tool_use_id"))) in unanswered else unanswered[0]
                unanswered.remove(call_id)
                yield loose.result(call_id, block.get("content"), failed=bool(block.get("is_error")))
            case "token_budget":
                pass
            case _ if "text" in block:
                yield from loose.words(Text, string(block["text"]) + _sources(block))
            case kind:
                losses[loose.unknown(kind)] += 1


def _sources(block: Table) -> str:
    urls = (string(c.get("url"), table(c.get("details")).get("url")) for c in tables(block.get("citations")))
    listed = "".join(f"\n- <{url}>" for url in dict.fromkeys(urls) if url)
    return listed and f"\n{listed}"


def _files(message: Table) -> Iterator[Part]:
    """A document comes as its text, and may be among `files` as well. Of an image there is only the name."""
    kept = set()
    for document in tables(message.get("attachments")):
        kept.add(name := string(document.get("file_name")))
        text = string(document.get("extracted_content"))
        yield loose.extracted(name, text) if text else loose.asset(None, name)
    for file in tables(message.get("files") or message.get("files_v2")):
        if (name := string(file.get("file_name"))) not in kept:
            yield loose.asset(key(file.get("file_uuid"), file.get("uuid")), name)
