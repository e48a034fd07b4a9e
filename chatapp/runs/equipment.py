"""What the server gives an agent for one run: the way to this person's files, history, documents and memories."""

from msgspec.structs import replace

from agents import Agent, Team
from agents.circumstances import Context
from chatapp.conversations import hearing
from chatapp.conversations.images import Attachments
from chatapp.conversations.remote import StoredGrants, StoredLinks
from chatapp.knowledge.attached import Documents
from chatapp.knowledge.library import StoredLibrary
from chatapp.memory.store import StoredMemories
from chatapp.runs.opening import Opening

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


def context_for(opening: Opening, reader: str) -> Context:
    return Context(
        history=hearing.history(opening.question, reader) if opening.question.parent_id else None,
        user=opening.person,
        links=StoredLinks(opening.conversation.pk),
        grants=_GRANTS,
        library=StoredLibrary(opening.user),
        memories=None if opening.conversation.is_temporary else _MEMORIES,
    )
