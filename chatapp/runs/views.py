from contextlib import suppress
from typing import cast
from uuid import UUID, uuid4

from asgiref.sync import sync_to_async
from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import prefetch_related_objects
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from chatapp import pictures, postgres
from chatapp.accounts.requests import SignedInRequest
from chatapp.catalog.models import Agent
from chatapp.conversations import branches, listing
from chatapp.conversations.models import Conversation, Turn
from chatapp.runs import allowance, commands, protocol
from chatapp.runs.snapshots import catch_up


@require_safe
@never_cache
def chat(request: SignedInRequest, conversation_id: UUID | None = None) -> HttpResponse:
    """The chat page: a snapshot in a frame. A new conversation is stored only with its first message."""
    user = request.user
    conversation = get_object_or_404(user.conversations, pk=conversation_id) if conversation_id else None
    at, left = _sought(request, conversation) if conversation else (None, None)
    snapshot = catch_up(user, conversation.pk, -1, at) if conversation else protocol.Snapshot(0, 0, "")
    if not isinstance(snapshot, protocol.Snapshot) or (conversation and not snapshot.seq):
        raise Http404

    agents = sorted(Agent.objects.usable_by(user).select_related("backend"), key=lambda agent: bool(agent.mode))
    prefetch_related_objects(teams := [agent for agent in agents if agent.mode], "members__agent")
    wanted, lists = request.GET.get("agent"), listing.sidebar(user)
    named = [agent for agent in agents if agent.slug == wanted]
    last_id = None if named else _last_agent_id(user, conversation, lists["rows"])
    context = {
        **lists,
        "current": conversation,
        "snapshot": snapshot,
        "agents": agents,
        "teams": teams,
        "agent": next(iter(named + [agent for agent in agents if agent.pk == last_id] + agents), None),
        "unknown_agent": wanted if not named else None,
        "is_temporary": conversation.is_temporary if conversation else "temporary" in request.GET,
        "state": {
            "user": user.pk,
            "conversation": conversation_id or uuid4(),
            "seq": snapshot.seq,
            "tails": {str(turn): tails for turn, tails in snapshot.tails.items()},
            "row": snapshot.row,
            "at": at and at.pk,
            "left": left,
            "limits": {
                "message": settings.MAX_MESSAGE_BYTES,
                "file": pictures.MAX_BYTES,
                "files": protocol.MAX_FILES,
            },
        },
    }
    return render(request, "chat/page.html", context)


def _sought(request: SignedInRequest, conversation: Conversation) -> tuple[Turn | None, UUID | None]:
    """The turn that a search result links to, and the end of the branch that was left in order to show it."""
    try:
        turn = conversation.turns.get(pk=UUID(request.GET.get("at", "")))
    except ValueError, Turn.DoesNotExist:
        return None, None
    with suppress(branches.BusyError):  # The page says so when it finds the turn missing.
        if branches.show(turn):
            return turn, conversation.leaf_id
    return turn, None


def _last_agent_id(user: User, conversation: Conversation | None, recent: list[listing.Row]) -> int | None:
    if conversation and conversation.agent_id:
        return conversation.agent_id
    asked = user.conversations.filter(pk__in=[row[0] for row in recent[:5]], agent__isnull=False)
    return asked.order_by("-active_at").values_list("agent", flat=True).first()


@require_POST
async def command(request: SignedInRequest) -> HttpResponse:
    """The socket's commands, for a page that has no socket."""
    user = cast(User, await request.auser())
    await sync_to_async(postgres.release)()  # The command needs one too, on another thread.
    refusal = allowance.refusal(user.pk, int(request.headers.get("Content-Length") or 0))
    answer = refusal or await commands.execute(user, protocol.decode(request.body))
    return HttpResponse(answer.to_json(), content_type="application/json")
