"""One request for a chat completion, from its body to its last word. Nothing of it is stored but its usage."""

import asyncio
from collections.abc import Sequence
from contextlib import aclosing
from uuid import UUID

from django.contrib.auth.models import User

from agents import Agent, Team, calls
from agents.circumstances import Context
from agents.links import Link, Links
from agents.registry import connectors
from chatapp import database
from chatapp.api import access, conversation, protocol, recollection, speakers, stops
from chatapp.api.answer import Answer
from chatapp.api.errors import ApiError
from chatapp.api.response import Response
from chatapp.api.tailoring import is_structured, stop_sequences, tailored
from chatapp.runs.equipment import personal_context


class PassingLinks(Links):
    """No later request can carry on a remote agent's conversation, so what this machine holds of it is erased."""

    def __init__(self) -> None:
        self.made: dict[UUID, Link] = {}

    async def take(self, replies: Sequence[UUID]) -> None:
        return None

    async def put(self, reply: UUID, link: Link) -> bool:
        self.made[link.id] = link
        return True

    def erase(self) -> None:
        for link in self.made.values():
            if erase := getattr(connectors.get(link.connector), "erase", None):
                erase(link.state)


async def complete(user: User, data: bytes, response: Response) -> None:
    body, ignored = protocol.decode(data)
    admission = await database.read(access.admit, user, body.model)
    agent = await tailored(admission.agent, body, ignored)
    sequences = stop_sequences(agent, body, ignored)
    history, messages = await conversation.read(body.messages, admission)
    if names := [name for name in dict.fromkeys(ignored) if name.isascii() and name.isidentifier()]:
        response.headers["parley-ignored"] = ", ".join(names)[:1000]

    links, meter = PassingLinks(), admission.meter
    context = Context(history=history or None, attended=False, is_hearsay=True, links=links)
    context.update(personal_context(user, admission.person, meter))
    if isinstance(agent, Team):
        said = speakers.under_their_names(agent, messages, context)
    else:
        said = agent.stream(*messages, **context)
    answer = Answer(body.model, is_structured=is_structured(agent))
    opening = [answer.chunk({"role": "assistant", "content": ""})]
    heartbeat = asyncio.create_task(response.keep_alive()) if body.stream else None
    try:
        async with aclosing(stops.until(sequences, said)) as updates:
            async for update in updates:
                if (delta := answer.add(update)) and body.stream:
                    await response.events(*opening, answer.chunk(delta))
                    opening = []
    finally:
        if heartbeat:
            heartbeat.cancel()
        if links.made:
            asyncio.get_running_loop().run_in_executor(None, links.erase)

    answer.conclude(1 if body.parallel_tool_calls is False else None)
    if waiting := calls.waiting(answer.reply):
        await recollection.keep(user.pk, waiting[0].id, answer.reply)
    elif isinstance(agent, Agent) and agent.options.must_call and answer.finish_reason == "stop":
        raise ApiError("The model called no tool, and its backend cannot make it.", status=502, code="tool_not_called")
    if body.stream:
        wants_usage = body.stream_options and body.stream_options.include_usage
        await response.events(*opening, *answer.last_chunks(meter.used if wants_usage else None), are_last=True)
    else:
        await response.json(answer.whole(meter.used))
