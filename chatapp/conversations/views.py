"""Every lookup starts from the user, so nobody can reach what is someone else's."""

from uuid import UUID

from django.db import connection
from django.http import HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.cache import get_conditional_response
from django.utils.http import content_disposition_header
from django.views.decorators.cache import cache_control, never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from chatapp.accounts.requests import SignedInRequest
from chatapp.conversations import pictures
from chatapp.conversations.listing import conversation_list
from chatapp.conversations.models import Attachment

MAX_UNSENT = 200


@require_safe
@never_cache
def more_conversations(request: SignedInRequest, offset: str) -> HttpResponse:
    return render(request, "chat/conversations.html", conversation_list(request.user, int(offset)))


@require_safe
@never_cache
def earlier_turns(request: SignedInRequest, conversation_id: UUID, turn_id: UUID) -> HttpResponse:
    conversation = get_object_or_404(request.user.conversations, pk=conversation_id)
    turns = get_object_or_404(conversation.turns, pk=turn_id).page()
    return render(request, "chat/turns.html", {"turns": turns, "staff": request.user.is_staff})


@require_POST
def delete(request: SignedInRequest, conversation_id: UUID) -> HttpResponse:
    get_object_or_404(request.user.conversations, pk=conversation_id).delete()
    return redirect("chat")


@require_POST
def upload(request: SignedInRequest) -> HttpResponse:
    """The body is the file itself, so there is no form to parse."""
    name = Attachment.clean_name(request.GET.get("name", ""))
    if request.user.attachments.unsent().count() >= MAX_UNSENT:
        return _refusal(f"{name} cannot be added while {MAX_UNSENT} images are unsent. Send or remove some.", 429)
    connection.close()  # Converting may take a while, and on PostgreSQL others may be waiting for the pool.
    try:
        picture = pictures.normalise(request.read(pictures.MAX_BYTES + 1))
    except pictures.UnreadableError as error:
        return _refusal(f"{name} {error}", 400)
    attachment = Attachment(owner=request.user)
    attachment.keep(name, picture)
    return JsonResponse({"id": attachment.pk, "name": name, "url": attachment.get_absolute_url()}, status=201)


@require_http_methods(["GET", "HEAD", "DELETE"])
@cache_control(private=True, no_cache=True)  # The browser may keep it, but has to ask whether it may still show it.
def attachment(request: SignedInRequest, attachment_id: UUID) -> HttpResponseBase:
    if request.method == "DELETE":
        request.user.attachments.unsent().filter(pk=attachment_id).delete()
        return HttpResponse(status=204)
    found, etag = get_object_or_404(request.user.attachments, pk=attachment_id), f'"{attachment_id}"'
    media_type, headers = found.media_type, {"ETag": etag}
    if not found.width:  # Anyone's bytes: a browser may save them, but never show or run them.
        media_type = "application/octet-stream"
        headers["Content-Disposition"] = content_disposition_header(True, found.name) or ""
    return get_conditional_response(request, etag) or HttpResponse(found.read(), media_type, headers=headers)


def _refusal(message: str, status: int) -> HttpResponse:
    return JsonResponse({"error": message}, status=status)
