"""The shown branch of a conversation, as one Markdown file."""

import re
from collections.abc import Iterator

import msgspec
from django.utils.translation import gettext as _

from agents import Data, File, Image, Part, Text, Thought
from agents.citing import heading
from agents.quoting import fenced
from chatapp.conversations import branches
from chatapp.conversations.models import Attachment, Conversation, Status, Turn
from chatapp.rendering.cards import Card, with_cards
from chatapp.rendering.citations import cited_and_not

_MARKUP = re.compile(r"[][\\`*_<>#|]")


def document(conversation: Conversation, site_url: str) -> str:
    """Texts are exactly as they were typed or written. Images and files are links to this site."""
    blocks = [f"# {_plain(conversation.title)}"]
    for turn in branches.branch(conversation.leaf) if conversation.leaf else ():
        blocks += _turn(turn, site_url)
    return "\n\n".join(blocks) + "\n"


def _turn(turn: Turn, site_url: str) -> Iterator[str]:
    message = turn.message
    speaker = _("You") if message.role == "user" else str(message.metadata.get("label", message.name))
    yield f"## {_plain(speaker)} · {message.time:%Y-%m-%d %H:%M} UTC"
    for part in with_cards(message):
        yield from _part(part, site_url)
    for citation in cited_and_not(message)[0]:
        yield _plain(heading(citation))
    if turn.status != Status.COMPLETE:
        yield "*" + _("This reply did not finish.") + "*"


def _part(part: Part, site_url: str) -> Iterator[str]:
    match part:
        case Text(text):
            yield text + _closing_fence(text)
        case Thought(text):
            yield "\n".join(f"> {line}" for line in ["**" + _("Thoughts") + "**", "", *text.splitlines()])
        case Data(text):
            yield fenced(msgspec.json.format(text), "json")
        case Image() | File():
            name = _plain(part.name or _("Image"))
            if pk := Attachment.id_in(part):
                yield f"{'!' * isinstance(part, Image)}[{name}]({site_url}{Attachment(pk).get_absolute_url()})"
            else:
                missing = _("not imported")
                yield f"{name}: <{part.url}>" if part.url.startswith("http") else f"{name} ({missing})"
        case Card(call, result):
            yield f"**{_plain(call.name)}** ({part.status})"
            yield fenced(part.arguments, "json")
            if result and result.text:
                yield fenced(result.text)
            for image in result.images if result else ():
                yield from _part(image, site_url)


def _closing_fence(text: str) -> str:
    """A reply that was cut off inside code would turn the rest of the file into code."""
    opened = ""
    for fence, rest in re.findall(r"^(`{3,}|~{3,})(.*)", text, re.MULTILINE):
        if not opened and "`" not in rest:
            opened = fence
        elif opened and fence.startswith(opened) and not rest.strip():
            opened = ""
    return opened and f"\n{opened}"


def _plain(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)
