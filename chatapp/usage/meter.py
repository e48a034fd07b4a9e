"""What goes around every request to a backend: the backend's queue, then quotas, and afterwards the ledger."""

from collections.abc import Iterable
from contextlib import aclosing
from dataclasses import dataclass
from datetime import tzinfo
from functools import partial
from uuid import uuid4

from django.contrib.auth.models import User

from agents import Handler, Request, Stream, Usage
from agents.pipeline import Middleware, chain
from chatapp.catalog.models import Quota
from chatapp.usage import holding, ledger, queue, quotas
from chatapp.usage.gauge import Gauge
from chatapp.usage.holding import Claim
from chatapp.usage.models import Call
from chatapp.usage.rules import Rules

_MESSAGE = ""


@dataclass
class _Layer:
    use: str
    """Its name in Details."""
    middleware: Middleware

    def __call__(self, request: Request, call_next: Handler) -> Stream:
        return self.middleware(request, call_next)


class Meter:
    """For the calls behind one message, which was for the agent or team `asked`. Make it on a database's thread."""

    def __init__(
        self, rules: Rules, source: str, user: User | None = None, asked: str = "", zone: tzinfo | None = None
    ) -> None:
        self._rules, self._source, self._asked, self._zone = rules, source, asked, zone
        self._user_id, self._run = user.pk if user else 0, uuid4()
        self._quotas = quotas.covering(user, rules.quotas) if user else []
        self._counted: set[str] = set()
        """The agents for which the message has been counted, and `_MESSAGE` once it has been at all."""
        self.used: list[Usage] = []

    def check(self, agents: Iterable[str] = ()) -> None:
        """Raises `QuotaError` if a call would be refused now, so that no message is accepted in vain."""
        for quota in self._quotas_for(*agents):
            quotas.standing(quota, self._user_id).check(self._zone)

    def resume(self, agent: str) -> None:
        """The run carries on this agent's reply, whose message has been counted."""
        self._counted |= {_MESSAGE, agent}

    def __call__(self, request: Request, call_next: Handler) -> Stream:
        backend, gauge, layers, claim = getattr(request.connector, "booked_as", ""), Gauge(request), [], None
        # A reply is moderated while its own call is open, so its moderation must not wait for that one to end.
        if request.purpose != "moderation":
            if backend in self._rules.queued:  # First, or the calls that only wait would hold up a shared quota.
                layers.append(_Layer("queue", partial(queue.wait_turn, backend, self._user_id)))
            if covering := self._quotas_for(request.agent):
                prices = self._rules.prices
                claim = Claim(self._run, self._user_id, self._zone, covering, prices, backend, request.model)
                layers.append(_Layer("quota", partial(holding.hold, claim, gauge, self._has_counted)))
        count = partial(self._count, backend, claim, gauge, call_next)
        return chain(layers, count, request) if layers else count(request)

    def _quotas_for(self, *agents: str) -> list[Quota]:
        return [quota for quota in self._quotas if not quota.agent or quota.agent.slug in (self._asked, *agents)]

    def _has_counted(self, quota: Quota) -> bool:
        return (quota.agent.slug if quota.agent and quota.agent.slug != self._asked else _MESSAGE) in self._counted

    async def _count(
        self, backend: str, claim: Claim | None, gauge: Gauge, call_next: Handler, request: Request
    ) -> Stream:
        call = Call(user_id=self._user_id or None, source=self._source, asked=self._asked, agent=request.agent)
        call.backend, call.model, call.purpose = backend, request.model, request.purpose
        gauge.begin()
        try:
            async with aclosing(call_next(request)) as stream:
                async for update in stream:
                    gauge.see(update)
                    yield update
        except BaseException as error:
            gauge.end_by(error)
            raise
        finally:
            usage, call.is_estimate = gauge.usage()
            call.outcome, call.first_token_ms = gauge.outcome, gauge.first_token_ms
            call.duration_ms = gauge.milliseconds
            if request.purpose == "reply" and gauge.was_served:
                call.is_message, call.is_turn = _MESSAGE not in self._counted, request.agent not in self._counted
                self.resume(request.agent)
            if claim:
                holding.live.discard(claim.call)
            self.used.append(usage)
            ledger.post_soon(ledger.Posting(call, usage, self._rules.prices, gauge.served, claim))
