"""A tool call and its result, as one card."""

import unicodedata

import msgspec
from django.utils.translation import gettext_lazy as _

from agents import Message, Native, Part, ToolCall, ToolResult
from agents.nesting import parsed

_OUTCOMES = {
    "done": _("Done"),
    "failed": _("Failed"),
    "denied": _("Denied"),
    "skipped": _("Not run"),
    "unknown": _("Outcome unknown"),
}
_STATES = {"waiting": _("Needs approval"), "denied": _("Denied")}
GIST_LENGTH = 120


class Card(Part, frozen=True, tag="tool"):
    call: ToolCall
    result: ToolResult | None

    @property
    def asks(self) -> bool:
        return not self.result and self.call.state == "waiting"

    @property
    def status(self) -> str:
        return str(_OUTCOMES[self.result.outcome] if self.result else _STATES.get(self.call.state, _("Running")))

    @property
    def arguments(self) -> str:
        """As the tool will read them, with nothing invisible, since a person approves what this shows."""
        try:
            text = msgspec.json.format(msgspec.json.encode(parsed(self.call.arguments))).decode()
        except ValueError:
            text = self.call.arguments
        invisible = {c for c in set(text) if unicodedata.category(c) in ("Cc", "Cf") and c != "\n"}
        return text.translate({ord(c): ascii(c).strip("'") for c in invisible})

    @property
    def gist(self) -> str:
        """Enough of the arguments to tell folded cards apart."""
        try:
            values = msgspec.json.decode(self.call.arguments, type=dict).values()
        except ValueError, RecursionError:
            return ""
        return ", ".join(str(value)[:GIST_LENGTH] for value in values if isinstance(value, str | int | float))[
            :GIST_LENGTH
        ]


def with_cards(message: Message) -> list[Part]:
    """The parts as a page shows them."""
    results = {part.id: part for part in message.parts if isinstance(part, ToolResult)}
    return [
        Card(part, results.get(part.id)) if isinstance(part, ToolCall) else part
        for part in message.parts
        if not isinstance(part, ToolResult | Native)
    ]
