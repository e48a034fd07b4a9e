"""A run as a task on the server's loop. It belongs to its conversation: no socket has to stay open for it."""

import asyncio
import logging
from functools import partial
from typing import cast

from agents import History, Stream, Team
from agents.circumstances import Context
from chatapp import database
from chatapp.conversations import fresh
from chatapp.conversations.models import Status, Turn
from chatapp.runs import casting, groups
from chatapp.runs.draft import Draft
from chatapp.runs.ending import Ending, search_entries
from chatapp.runs.equipment import context_for, equipped
from chatapp.runs.journal import journal
from chatapp.runs.models import Entry
from chatapp.runs.opening import Opening, html_of
from chatapp.runs.protocol import Frame, Listed, Stale

SHORT_TEXT = 4000  # Its search terms, or its HTML, take less time than a thread hop.

logger = logging.getLogger(__name__)
live: dict[int, Runner] = {}
"""This process's runs, by their ids."""


class Runner:
    """Each draft reads its agent. One task commits what they have read, and only then publishes it."""

    def __init__(self, opening: Opening) -> None:
        self._opening, self._seq, self._said = opening, opening.event.seq, list(opening.said)
        self._due, self._is_stopped = asyncio.Event(), False
        self._history = History(opening.question.depth)
        self._drafts = [self._draft(reply) for reply in opening.replies]
        self._delivering = asyncio.create_task(self._deliver())
        live[opening.run.pk] = self

    @property
    def group(self) -> str:
        return groups.of_conversation(self._opening.user.pk, self._opening.conversation.pk)

    def stop(self) -> None:
        self._is_stopped = True
        for draft in self._drafts:
            draft.stop()

    async def stopped(self) -> None:
        self.stop()
        await self._delivering

    def _draft(self, reply: Turn) -> Draft:
        return Draft(reply, self._stream, self._due, staff=self._opening.user.is_staff)

    def _stream(self, context: Context) -> Stream:
        agent = equipped(self._opening)
        context.update(context_for(self._opening, context["reply"].name))
        self._history = cast("History", context.get("history") or self._history)
        return (agent.speak if isinstance(agent, Team) else agent.stream)(*self._said, **context)

    async def _deliver(self) -> None:
        opening = self._opening
        try:
            event, conversation_id = opening.event, opening.conversation.pk
            render = partial(html_of, opening.turns, opening.user)
            event.html = render() if _are_quick(opening.turns) else await asyncio.to_thread(render)
            await groups.publish(opening.user.pk, conversation_id, event)
            await groups.tell(opening.user.pk, Listed(conversation_id, event.row), conversation_id)
            while self._drafts and await self._due.wait():
                self._due.clear()
                for draft in self._drafts.copy():
                    if not await (self._end(draft) if draft.is_read else self._grow(draft)):
                        return  # The run has been interrupted or deleted.
        except Exception:
            logger.exception("A reply could not be stored. It will be marked interrupted when its lease runs out.")
        finally:
            self.stop()
            del live[opening.run.pk]

    async def _grow(self, draft: Draft) -> bool:
        if not draft.pending:
            return True
        updates, awaiting = draft.take()
        self._seq += 1
        run, reply_id = self._opening.run, draft.reply.pk
        if not await database.persistently(lambda: journal.append(Entry.of(run, self._seq, reply_id, updates))):
            return False
        await self._publish(await draft.grown(updates, self._seq))
        for committed in awaiting:
            committed.set()
        return True

    async def _end(self, draft: Draft) -> bool:
        draft.conclude()
        self._drafts.remove(draft)
        self._seq += 1
        reply = draft.reply
        is_short = len(reply.message.text) + len(self._said[0].text) < SHORT_TEXT
        entries = search_entries(reply) if is_short else await asyncio.to_thread(search_entries, reply)
        following, column = self._after(reply), self._better_column()
        ending = Ending(reply, self._seq, entries, await draft.recording(), following, following or column)
        end = partial(self._opening.run.end, ending, goes_on=bool(following or self._drafts))
        if not await database.persistently(partial(database.write, end)):
            return False
        self._keep_fresh(reply)
        event = await draft.ended(self._seq)
        if following:
            event.then = html_of([following], self._opening.user)
            self._said.append(reply.message)
            self._drafts.append(self._draft(following))
            if self._is_stopped:
                self.stop()
        await self._publish(Stale() if column else event)
        return True

    def _keep_fresh(self, reply: Turn) -> None:
        """Importing a conversation again may lengthen its turns, and a team's members each hear it differently."""
        is_plain = not (reply.conversation.origin or isinstance(self._opening.agent, Team))
        if is_plain and reply.is_settled and len(self._history.loaded) == self._history.length:
            fresh.keep((*self._history.loaded, *self._said), reply.message)

    def _better_column(self) -> Turn | None:
        """Once all have ended, the conversation is not to go on from a first that has no answer, if another has."""
        first, *others = self._opening.replies
        if self._drafts or first.status == Status.WAITING or not first.message.is_empty:
            return None
        return next((other for other in others if not other.message.is_empty), None)

    def _after(self, reply: Turn) -> Turn | None:
        """A team goes on from a reply that was given, if only in part, and not from one that failed."""
        team = self._opening.agent
        goes_on = reply.status in (Status.COMPLETE, Status.TRUNCATED) and not self._is_stopped
        if goes_on and isinstance(team, Team) and (message := team.reply_after(reply.message)):
            return Turn.after(reply, reply.conversation, casting.picked(message, reply.picked), Status.STREAMING)
        return None

    async def _publish(self, event: Frame) -> None:
        await groups.publish(self._opening.user.pk, self._opening.conversation.pk, event)


def _are_quick(turns: list[Turn]) -> bool:
    """Whether they are only a short question and empty replies. Markdown may hold a diagram."""
    messages = [turn.message for turn in (*turns, *turns[-1].columns)]
    return all(len(m.text) < SHORT_TEXT if m.role == "user" else not m.parts for m in messages)


def stop(run_id: int) -> None:
    if running := live.get(run_id):
        running.stop()
