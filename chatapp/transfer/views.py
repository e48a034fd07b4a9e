from uuid import UUID

from django.http import HttpResponse, HttpResponseBase, JsonResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from chatapp import database
from chatapp.accounts.requests import SignedInRequest, refusal, site_url
from chatapp.accounts.uploads import takes_upload
from chatapp.catalog.models import SiteSettings
from chatapp.transfer import archive, markdown, tasks, upload
from chatapp.transfer.forms import SliceForm, UploadForm
from chatapp.transfer.limits import UPLOAD_SLICE, printable
from chatapp.transfer.models import State

SHOWN_IMPORTS, SHOWN_NOTES = 5, 100


@require_safe
@never_cache
def data(request: SignedInRequest, template: str = "settings/data.html") -> HttpResponse:
    jobs = request.user.imports.exclude(state=State.UPLOADING).order_by("-heard_at")[:SHOWN_IMPORTS]
    reports = [(job, list(job.notes_in_order()[: SHOWN_NOTES + 1])) for job in jobs]
    kept_days = SiteSettings.current().keep_conversations_days
    return render(request, template, {"reports": reports, "shown_notes": SHOWN_NOTES, "kept_days": kept_days})


@require_POST
def announce(request: SignedInRequest) -> HttpResponse:
    request.user.imports.filter(state=State.UPLOADING).delete()
    if request.user.imports.under_way().exists():
        return refusal(_("An import is still under way. Wait for it, or stop it."), 409)
    if not (form := UploadForm(request.POST)).is_valid():
        return refusal(form)
    job = request.user.imports.create(name=form.cleaned_data["name"], bytes_left=form.cleaned_data["size"])
    return JsonResponse({"url": f"{request.path}{job.pk}/", "slice": UPLOAD_SLICE}, status=201)


@require_http_methods(["PUT"])
@takes_upload
def receive(request: SignedInRequest, job_id: UUID) -> HttpResponse:
    """One slice of one file. Sending it twice is harmless."""
    uploading = request.user.imports.filter(state=State.UPLOADING, pk=job_id)
    job, form, content = get_object_or_404(uploading), SliceForm(request.GET), request.read(UPLOAD_SLICE + 1)
    if not form.is_valid():
        return refusal(form)
    if len(content) > UPLOAD_SLICE or not upload.add(job, content=content, **form.cleaned_data):
        return refusal(_("The upload went wrong. Choose the file again."))
    return HttpResponse(status=204)


@require_POST
def start(request: SignedInRequest, job_id: UUID) -> HttpResponse:
    if (job := get_object_or_404(request.user.imports, pk=job_id)).state == State.UPLOADING:
        if job.bytes_left:
            return refusal(_("The upload went wrong. Choose the file again."))
        tasks.begin(job)
    return HttpResponse(status=204)


@require_POST
def dismiss(request: SignedInRequest, job_id: UUID) -> HttpResponse:
    request.user.imports.filter(pk=job_id).delete()
    return redirect("data")


@require_safe
@never_cache
def report(request: SignedInRequest, job_id: UUID) -> HttpResponse:
    text = "\n".join(get_object_or_404(request.user.imports, pk=job_id).report())
    return HttpResponse(text, "text/plain; charset=utf-8")


@require_safe
@never_cache
def export_all(request: SignedInRequest) -> HttpResponseBase:
    pieces = database.stream(archive.pieces(request.user))
    name = f"parley-{timezone.now():%Y-%m-%d}.zip"
    return StreamingHttpResponse(pieces, "application/zip", headers=_saved_as(name))


@require_safe
@never_cache
def export_markdown(request: SignedInRequest, conversation_id: UUID) -> HttpResponse:
    conversation = get_object_or_404(request.user.conversations, pk=conversation_id)
    text = markdown.document(conversation, site_url(request))
    return HttpResponse(text, "text/markdown; charset=utf-8", headers=_saved_as(f"{conversation.title[:80]}.md"))


def _saved_as(name: str) -> dict[str, str]:
    return {"Content-Disposition": content_disposition_header(True, printable(name)) or ""}
