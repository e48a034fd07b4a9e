"""A process that is killed cannot record the call that it was making. Its journal tells roughly what that used."""

from collections.abc import Sequence
from itertools import takewhile

from agents import Finish, Message, Text, Thought, Update, Usage, fold, tokens
from agents.teams.team import SEAT
from chatapp.catalog.models import Agent
from chatapp.conversations.models import Turn
from chatapp.usage import ledger
from chatapp.usage.models import INTERRUPTED, Call
from chatapp.usage.prices import Prices


def post(user_id: int, reply: Turn, updates: Sequence[Update]) -> None:
    """The calls that ended are in the ledger already. One that had not said a word leaves no sign."""
    unended = list(takewhile(lambda update: not isinstance(update, Finish), reversed(updates)))
    if not (said := "".join([update.text for update in unended if isinstance(update, Text | Thought)])):
        return
    message = fold(reply.message, updates)
    agent = Agent.objects.filter(slug=message.name).values_list("backend__slug", "model").first() or ("", "")
    is_turn = len(unended) == len(updates) and not reply.message.parts
    call = Call(user_id=user_id, source="chat", asked=reply.picked, agent=message.name, purpose="reply")
    call.backend, call.model, call.outcome, call.is_estimate = agent[0] or "", agent[1], INTERRUPTED, True
    call.is_turn, call.is_message = is_turn, is_turn and not message.metadata.get(SEAT, {}).get("turn")
    ledger.post([ledger.Posting(call, Usage(_prompt(reply, message), tokens.of_text(said)), Prices())])


def _prompt(reply: Turn, message: Message) -> int:
    """What the window was known to hold, or else at least the question."""
    return message.metadata.get("window", {}).get("used") or tokens.of_text(
        reply.parent.message.text if reply.parent else ""
    )
