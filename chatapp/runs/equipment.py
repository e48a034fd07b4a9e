"""What the server gives an agent for one run: the way to this person's files, history, documents and memories."""

from django.contrib.auth.models import User
from msgspec.structs import replace

import agents
from agents import Agent, Team
from agents.circumstances import Context
from chatapp.conversations import fresh, hearing
from chatapp.conversations.images import Attachments
from chatapp.conversations.remote import StoredGrants, StoredLinks
from chatapp.knowledge.attached import Documents
from chatapp.knowledge.library import StoredLibrary
from chatapp.memory.store import StoredMemories
from chatapp.runs.opening import Opening
from chatapp.usage.meter import Meter

_GRANTS, _MEMORIES = StoredGrants(), StoredMemories()


def equipped(opening: Opening) -> Agent | Team:
    agent, conversation = opening.agent, opening.conversation
    attachments = Attachments(opening.user.pk, conversation.pk)
    return replace(
        agent,
        middleware=(Documents(conversation.pk), *agent.middleware) if conversation.has_files else agent.middleware,
        chat_middleware=(*agent.chat_middleware, attachments),
        function_middleware=(*agent.function_middleware, attachments),
    )


def personal_context(user: User, person: agents.User, meter: Meter) -> Context:
    """What does not depend on a stored conversation."""
    return Context(user=person, meter=meter, grants=_GRANTS, library=StoredLibrary(user), memories=_MEMORIES)


def context_for(opening: Opening, reader: str) -> Context:
    context = personal_context(opening.user, opening.person, opening.meter)
    if before := opening.question.parent_id:
        context["history"] = fresh.take(before, reader) or hearing.history(opening.question, reader)
    context["links"] = StoredLinks(opening.conversation.pk)
    if opening.conversation.is_temporary:
        context["memories"] = None
    return context
