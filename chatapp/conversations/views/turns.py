from uuid import UUID

from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from chatapp.accounts.requests import SignedInRequest, refusal
from chatapp.catalog.models import Backend
from chatapp.conversations import branches
from chatapp.conversations.forms import FeedbackForm
from chatapp.conversations.models import Feedback, Turn


def own_turn(request: SignedInRequest, turn_id: UUID) -> Turn:
    return get_object_or_404(Turn, pk=turn_id, conversation__owner=request.user, conversation__is_deleted=False)


@require_safe
@never_cache
def earlier(request: SignedInRequest, turn_id: UUID) -> HttpResponse:
    turns = branches.up_to(own_turn(request, turn_id))
    return render(request, "chat/turns.html", {"turns": turns, "staff": request.user.is_staff})


@require_safe
@never_cache
def later(request: SignedInRequest, turn_id: UUID) -> HttpResponse:
    """What follows this turn, but for the last of the branch, which may be live and is always on the page."""
    turn = own_turn(request, turn_id)
    leaf_id = turn.conversation.leaf_id
    turns = branches.onwards(turn.conversation_id, leaf_id, turn.depth)
    turns = [other for other in turns[1:] if other.pk != leaf_id] if turn in turns else []
    return render(request, "chat/later.html", {"excerpt": turns, "staff": request.user.is_staff})


@require_safe
@never_cache
def text(request: SignedInRequest, turn_id: UUID) -> HttpResponse:
    """As it was typed or written. It is JSON so that no character is lost on the way, a leading BOM included."""
    return JsonResponse({"text": own_turn(request, turn_id).message.text})


@require_POST
def feedback(request: SignedInRequest, turn_id: UUID) -> HttpResponse:
    turn, form = own_turn(request, turn_id), FeedbackForm(request.POST)
    if not request.POST.get("rating"):
        Feedback.objects.filter(turn=turn).delete()
    elif form.is_valid():
        agent = turn.message.name[:100]
        backend = Backend.objects.filter(agents__slug=agent).values_list("slug", flat=True).first() or ""
        Feedback.objects.update_or_create({**form.cleaned_data, "agent": agent, "backend": backend}, turn=turn)
    else:
        return refusal(form)
    return HttpResponse(status=204)
