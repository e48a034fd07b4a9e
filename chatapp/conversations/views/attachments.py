from contextlib import suppress
from uuid import UUID

from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404
from django.utils.cache import get_conditional_response
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_http_methods, require_POST

from agents import File
from chatapp import documents, downloads, pictures, postgres
from chatapp.accounts.requests import SignedInRequest, refusal
from chatapp.accounts.uploads import takes_upload
from chatapp.conversations.models import Attachment
from chatapp.decoding import UnreadableError

MAX_UNSENT = 200


@require_POST
@takes_upload
def upload(request: SignedInRequest) -> HttpResponse:
    """The body is the file itself, so there is no form to parse."""
    name = Attachment.clean_name(request.GET.get("name", ""))
    if request.user.attachments.unsent().count() >= MAX_UNSENT:
        message = _("%(name)s cannot be added while %(count)d files are unsent. Send or remove some.")
        return refusal(message % {"name": name, "count": MAX_UNSENT}, 429)
    postgres.release()
    attachment, data = Attachment(owner=request.user), request.read(max(pictures.MAX_BYTES, documents.MAX_BYTES) + 1)
    try:
        content = _understood(name, data)
    except UnreadableError as error:
        return refusal(f"{name} {error}")
    about = {"id": attachment.pk, "name": name, "url": attachment.get_absolute_url()}
    if isinstance(content, documents.Reading):
        attachment.keep(name, File(name, data=data), content)
        about |= {"isDocument": True, "caveat": content.caveat and f"{name} {content.caveat}"}
    else:
        attachment.keep(name, content)
    return JsonResponse(about, status=201)


def _understood(name: str, data: bytes) -> pictures.Picture | documents.Reading:
    """What is named like an image has to be one. An image under any other name is still taken as one."""
    if name.lower().endswith(pictures.SUFFIXES):
        return pictures.normalise(data)
    try:
        return documents.read(name, data)
    except UnreadableError as error:
        if error.args[0] == documents.NOT_A_DOCUMENT:
            with suppress(UnreadableError):
                return pictures.normalise(data)
        raise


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
    postgres.release()
    return get_conditional_response(request, etag) or downloads.of_file(found.file.open("rb").file, media_type, headers)
