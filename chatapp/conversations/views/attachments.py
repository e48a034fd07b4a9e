from uuid import UUID

from django.db import connection
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404
from django.utils.cache import get_conditional_response
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_http_methods, require_POST

from chatapp import pictures
from chatapp.accounts.requests import SignedInRequest, refusal
from chatapp.conversations.models import Attachment

MAX_UNSENT = 200


@require_POST
def upload(request: SignedInRequest) -> HttpResponse:
    """The body is the file itself, so there is no form to parse."""
    name = Attachment.clean_name(request.GET.get("name", ""))
    if request.user.attachments.unsent().count() >= MAX_UNSENT:
        message = _("%(name)s cannot be added while %(count)d images are unsent. Send or remove some.")
        return refusal(message % {"name": name, "count": MAX_UNSENT}, 429)
    connection.close()  # Converting may take a while, and on PostgreSQL others may be waiting for the pool.
    try:
        picture = pictures.normalise(request.read(pictures.MAX_BYTES + 1))
    except pictures.UnreadableError as error:
        return refusal(f"{name} {error}")
    attachment = Attachment(owner=request.user)
    attachment.keep(name, picture)
    return JsonResponse({"id": attachment.pk, "name": name, "url": attachment.get_absolute_url()}, status=201)


@require_http_methods(["GET", "HEAD", "DELETE"])
def attachment(request: SignedInRequest, attachment_id: UUID) -> HttpResponseBase:
    if request.method == "DELETE":
        request.user.attachments.unsent().filter(pk=attachment_id).delete()
        return HttpResponse(status=204)
    return serve(request, get_object_or_404(request.user.attachments, pk=attachment_id))


@cache_control(private=True, no_cache=True)  # The browser may keep it, but has to ask whether it may still show it.
def serve(request: HttpRequest, found: Attachment) -> HttpResponseBase:
    media_type, headers = found.media_type, {"ETag": (etag := f'"{found.pk}"')}
    if not found.width:  # Anyone's bytes: a browser may save them, but never show or run them.
        media_type = "application/octet-stream"
        headers["Content-Disposition"] = content_disposition_header(True, found.name) or ""
    return get_conditional_response(request, etag) or HttpResponse(found.read(), media_type, headers=headers)
