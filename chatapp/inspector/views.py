from uuid import UUID

import msgspec
from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from chatapp.accounts.requests import SignedInRequest
from chatapp.conversations.views.turns import own_turn
from chatapp.inspector import pieces
from chatapp.inspector.timeline import Timeline


@require_safe
@never_cache
def details(request: SignedInRequest, turn_id: UUID) -> HttpResponse:
    turn, staff = own_turn(request, turn_id), request.user.is_staff
    context = {"turn": turn, "timeline": Timeline(turn, with_content=staff), "staff": staff}
    return render(request, "inspector/details.html", context)


@require_safe
@never_cache
def sent(request: SignedInRequest, turn_id: UUID, digest: str) -> HttpResponse:
    """The body of one model call. Indenting it changes no value and no order."""
    turn = own_turn(request, turn_id)
    if not request.user.is_staff or f'"sent":"{digest}"' not in turn.trace:
        raise Http404
    body = msgspec.json.format(pieces.read(turn.conversation_id, digest))
    return HttpResponse(body, content_type="text/plain; charset=utf-8")
