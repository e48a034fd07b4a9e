from typing import cast
from uuid import UUID, uuid4

from django.conf import settings
from django.contrib.auth.models import User
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from chatapp.accounts.requests import SignedInRequest
from chatapp.catalog.models import Agent
from chatapp.conversations import pictures
from chatapp.conversations.listing import conversation_list
from chatapp.runs import commands, protocol
from chatapp.runs.snapshots import catch_up


@require_safe
@never_cache
def chat(request: SignedInRequest, conversation_id: UUID | None = None) -> HttpResponse:
    """The chat page: a snapshot in a frame. A new conversation is stored only with its first message."""
    user = request.user
    conversation = get_object_or_404(user.conversations, pk=conversation_id) if conversation_id else None
    snapshot = catch_up(user, conversation.pk, since=-1) if conversation else protocol.Snapshot(0, 0, "")
    assert isinstance(snapshot, protocol.Snapshot)

    agents = list(Agent.objects.usable_by(user).select_related("backend"))
    wanted = request.GET.get("agent")
    listing = conversation_list(user)
    latest = conversation or next(iter(listing["conversations"]), None)
    named = [agent for agent in agents if agent.slug == wanted]
    last_used = [agent for agent in agents if latest and agent.pk == latest.agent_id]
    context = {
        **listing,
        "current": conversation,
        "snapshot": snapshot,
        "agents": agents,
        "agent": next(iter(named + last_used + agents), None),
        "unknown_agent": wanted if not named else None,
        "state": {
            "user": user.pk,
            "conversation": conversation_id or uuid4(),
            "seq": snapshot.seq,
            "tails": snapshot.tails,
            "limits": {
                "message": settings.MAX_MESSAGE_BYTES,
                "file": pictures.MAX_BYTES,
                "images": protocol.MAX_IMAGES,
            },
        },
    }
    return render(request, "chat/page.html", context)


@require_POST
async def command(request: SignedInRequest) -> HttpResponse:
    """The socket's commands, for a page that has no socket."""
    answer = await commands.execute(cast(User, await request.auser()), protocol.decode(request.body))
    return HttpResponse(answer.to_json(), content_type="application/json")
