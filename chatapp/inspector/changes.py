"""What a layer changed: its request against those that it passed on, and their answers against its own."""

from collections.abc import Iterable, Iterator, Sequence

import msgspec
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from agents import Message, Request, Text, Thought, ToolCall, ToolResult, Update
from agents.trace import Step, name_of
from chatapp.rendering.live import common_start

# A layer may rewrite every message on every turn. These keep its trace from growing with the conversation.
MAX_MESSAGES = 5
MAX_CHARACTERS = 2000
MARGIN = 40


class Change(msgspec.Struct, omit_defaults=True):
    what: str
    """In the language that the site had when it was recorded."""
    before: str = ""
    after: str = ""


def changes_of(layer: Step) -> Iterator[Change]:
    before = layer.request
    assert before
    # A call that the layer makes for a purpose of its own is not its request passed on.
    inner = [(step, step.request) for step in layer.children if step.request and step.request.purpose == before.purpose]
    for _step, after in inner:
        yield from _of_request(before, after)
        before = after
    heard = _words(update for step, _request in inner for update in step.updates)
    if heard != (said := _words(layer.updates)):
        yield _edit(_("Changed the answer") if inner else _("Answered by itself"), heard, said)


def _of_request(before: Request, after: Request) -> Iterator[Change]:
    if after.instructions != before.instructions:
        yield _edit(_("Changed the instructions"), before.instructions, after.instructions)
    if (after.connector, after.model) != (before.connector, before.model):
        if after.connector == before.connector:
            asked = _("Asked %(model)s in place of %(original)s")
        else:
            asked = _("Asked %(model)s of another backend in place of %(original)s")
        yield Change(asked % {"model": after.model, "original": before.model})
    if after.options != before.options:
        yield _edit(_("Changed the options"), repr(before.options), repr(after.options))
    if before.call and after.call and after.call != before.call:
        yield _edit(_("Changed the call"), _words([before.call]), _words([after.call]))
    yield from _only_in(_tools(after), _tools(before), _("Added tools: %(names)s"))
    yield from _only_in(_tools(before), _tools(after), _("Removed tools: %(names)s"))
    yield from _only_in(_inner_layers(after), _inner_layers(before), _("Added middleware: %(names)s"))
    yield from _only_in(_inner_layers(before), _inner_layers(after), _("Removed middleware: %(names)s"))
    if after.messages is not before.messages:
        yield from _of_messages(before.messages, after.messages)


def _tools(request: Request) -> set[str]:
    return {tool.name for tool in request.tools}


def _inner_layers(request: Request) -> set[str]:
    return set(map(name_of, request.chat_middleware + request.function_middleware))


def _only_in(these: set[str], others: set[str], what: str) -> Iterator[Change]:
    if names := these - others:
        yield Change(what % {"names": ", ".join(sorted(names))})


def _of_messages(before: Sequence[Message], after: Sequence[Message]) -> Iterator[Change]:
    old, new = ({message.id: message for message in messages} for messages in (before, after))
    if removed := [message for message in before if message.id not in new]:
        what = ngettext("Removed %(count)s message", "Removed %(count)s messages", len(removed))
        yield Change(what % _count(removed), before=_transcript(removed))
    if added := [message for message in after if message.id not in old]:
        what = ngettext("Added %(count)s message", "Added %(count)s messages", len(added))
        yield Change(what % _count(added), after=_transcript(added))
    pairs = [(_words(old[m.id].parts), _words(m.parts)) for m in after if m.id in old and m is not old[m.id]]
    edited = [pair for pair in pairs if pair[0] != pair[1]]
    if earlier := edited[:-MAX_MESSAGES]:
        what = ngettext(
            "Changed %(count)s message further back", "Changed %(count)s messages further back", len(earlier)
        )
        yield Change(what % _count(earlier))
    yield from (_edit(_("Changed a message"), *pair) for pair in edited[-MAX_MESSAGES:])


def _count(messages: Sequence[object]) -> dict[str, str]:
    return {"count": f"{len(messages):,}"}


def _transcript(messages: Sequence[Message]) -> str:
    lines = [_cut(str(message), MAX_CHARACTERS // MAX_MESSAGES) for message in messages[-MAX_MESSAGES:]]
    return "\n".join(["…", *lines] if len(messages) > MAX_MESSAGES else lines)


def _words(updates: Iterable[Update]) -> str:
    words = []
    for update in updates:
        if isinstance(update, Text | Thought):
            words.append(update.text)
        elif isinstance(update, ToolCall):
            words.append(f"\n{update.name}({update.arguments})\n")
        elif isinstance(update, ToolResult):
            words.append(f"\n{update.text}\n")
    return "".join(words)


def _edit(what: str, before: str, after: str) -> Change:
    """The stretch that differs, with a little of what is around it."""
    same_start = common_start(before, after)
    same_end = common_start(before[same_start:][::-1], after[same_start:][::-1])
    start, end = max(same_start - MARGIN, 0), max(same_end - MARGIN, 0)

    def stretch(text: str) -> str:
        return "…" * bool(start) + _cut(text[start : len(text) - end], MAX_CHARACTERS) + "…" * bool(end)

    return Change(what, stretch(before), stretch(after))


def _cut(text: str, length: int) -> str:
    if (more := len(text) - length) <= 0:
        return text
    rest = ngettext("%(count)s more character", "%(count)s more characters", more) % {"count": f"{more:,}"}
    return f"{text[:length]}… ({rest})"
