"""What goes around every request to a backend: quotas, then the backend's queue, and afterwards the ledger."""

import asyncio
from collections.abc import Iterable
from contextlib import aclosing
from datetime import tzinfo
from functools import partial
from uuid import uuid4

from django.contrib.auth.models import User
from django.utils.translation import gettext_noop

from agents import Finish, Handler, Notice, Progress, Request, Stream, Text, Thought, Usage, tokens
from agents.pipeline import chain
from chatapp import database
from chatapp.catalog.models import Quota
from chatapp.usage import holding, ledger, queue, quotas
from chatapp.usage.gauge import Gauge
from chatapp.usage.holding import Claim
from chatapp.usage.models import Call
from chatapp.usage.rules import Rules

ALLOWANCE = 4096
"""The tokens of output that a call holds at a time."""
POLL_SECONDS = 0.2

_MESSAGE = ""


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
        backend, layers, claim = getattr(request.connector, "booked_as", ""), [], None
        # A reply is moderated while its own call is open, so its moderation must not wait for that one to end.
        if request.purpose != "moderation":
            if covering := self._quotas_for(request.agent):
                claim = Claim(
                    self._run, self._user_id, self._zone, covering, self._rules.prices, backend, request.model
                )
                layers.append(partial(self._hold, claim))
            if backend in self._rules.queued:
                layers.append(partial(queue.wait_turn, backend, self._user_id))
        count = partial(self._count, backend, claim, call_next)
        return chain(layers, count, request) if layers else count(request)

    def _quotas_for(self, *agents: str) -> list[Quota]:
        return [quota for quota in self._quotas if not quota.agent or quota.agent.slug in (self._asked, *agents)]

    def _has_counted(self, quota: Quota) -> bool:
        return (quota.agent.slug if quota.agent and quota.agent.slug != self._asked else _MESSAGE) in self._counted

    async def _hold(self, claim: Claim, request: Request, call_next: Handler) -> Stream:
        most = 0 if request.purpose == "embedding" else min(request.options.max_tokens or ALLOWANCE, ALLOWANCE)
        holding.live.add(claim.call)
        try:
            take, has_waited = partial(claim.take, is_reply=request.purpose == "reply"), False
            wanted = Usage(tokens.of_request(request), most)
            while not await database.write(take, wanted, [q for q in claim.quotas if not self._has_counted(q)]):
                if not has_waited:
                    has_waited = True
                    yield Progress(gettext_noop("A quota is nearly used up, so this waits for other replies to end"))
                await asyncio.sleep(POLL_SECONDS)
            if has_waited:
                yield Progress("")
            gauge, held = Gauge(request), ALLOWANCE
            async with aclosing(call_next(request)) as stream:
                async for update in stream:
                    yield update
                    gauge.see(update)
                    if isinstance(update, Text | Thought) and (written := gauge.written) > held:
                        held, read = written + ALLOWANCE, wanted.input_tokens
                        if not await database.write(claim.enlarge, Usage(read, written), Usage(read, held)):
                            break
                else:
                    return
            yield Notice(gettext_noop("A quota ran out during this reply."))
            yield Finish("length", request.model)
        finally:
            if claim.call in holding.live:  # The call was never made, or its posting would have settled it.
                holding.live.remove(claim.call)
                database.write_behind(partial(claim.settle, is_counted=False))

    async def _count(self, backend: str, claim: Claim | None, call_next: Handler, request: Request) -> Stream:
        call = Call(user_id=self._user_id or None, source=self._source, asked=self._asked, agent=request.agent)
        call.backend, call.model, call.purpose, gauge = backend, request.model, request.purpose, Gauge(request)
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
            call.outcome, call.first_token_ms, call.duration_ms = (
                gauge.outcome,
                gauge.first_token_ms,
                gauge.milliseconds,
            )
            if request.purpose == "reply" and gauge.was_served:
                call.is_message, call.is_turn = _MESSAGE not in self._counted, request.agent not in self._counted
                self.resume(request.agent)
            if claim:
                holding.live.discard(claim.call)
            self.used.append(usage)
            ledger.post_soon(ledger.Posting(call, usage, self._rules.prices, gauge.served, claim))
