"""Conversations for tests that need no server."""

import asyncio

from django.utils import timezone

from agents import Message, Text, fold
from chatapp.conversations import branches, erasure
from chatapp.conversations.models import Conversation, Turn
from chatapp.conversations.search import index
from chatapp.runs.ending import Ending
from chatapp.runs.models import Entry
from chatapp.runs.runner import Runner, live


def talk(user, *texts, title="Talk", **fields):
    """A conversation in which a person and an agent take turns to say these."""
    conversation = user.conversations.create(title=title, seq=1, **fields)
    say(conversation, None, *texts)
    return conversation


def say(conversation, parent, *texts):
    """Add a branch after `parent`, show it, and give its turns. A text may also be a tuple of parts."""
    turns = []
    for text in texts:
        role = "assistant" if parent and parent.message.role == "user" else "user"
        message = Message(
            "user" if role == "user" else "helper", (Text(text),) if isinstance(text, str) else text, role
        )
        turns.append(parent := Turn.after(parent, conversation, message, "complete"))
    branches.as_newest(turns[:1])
    Turn.objects.bulk_create(turns)
    for start in range(0, len(turns), 100):
        index.add(index.entries(conversation.owner_id, turns[start : start + 100]))
    conversation.leaf = turns[-1]
    conversation.save()
    return turns


def entry(opening, seq, *updates):
    return Entry.of(opening.run, seq, opening.replies[0].pk, updates)


def end(opening, text="Hello."):
    """End the run as its runner would. Gives its reply, unless the run was no longer there."""
    (reply,) = opening.replies
    reply.message, reply.status = fold(reply.message, [Text(text)]), "complete"
    return opening.run.end(Ending(reply, opening.event.seq + 1)) and reply


def shown(conversation):
    conversation.refresh_from_db()
    return [turn.message.text for turn in branches.branch(conversation.leaf)]


def erase_deleted():
    Conversation.stored.filter(is_deleted=True).update(expires_at=timezone.now())
    while erasure.erase_some():
        pass


def answer(opening):
    """Let the run write its replies, and give the last of them. The test needs `transaction=True`."""

    async def run():
        Runner(opening)
        while opening.run.pk in live:
            await asyncio.sleep(0.005)

    asyncio.run(run())
    return Conversation.stored.get(pk=opening.conversation.pk).leaf
