from uuid import UUID

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from chatapp import downloads, postgres
from chatapp.accounts.requests import SignedInRequest
from chatapp.catalog.models import Collection
from chatapp.knowledge.models import Document


@require_safe
@never_cache
def document(request: SignedInRequest, document_id: UUID) -> HttpResponseBase:
    """A browser shows a PDF in its own viewer, at the cited page. Anything else it may save, but never show or run."""
    found = get_object_or_404(Document, pk=document_id, collection__in=Collection.objects.readable_by(request.user))
    postgres.release()
    is_pdf = (file := found.file.open("rb").file).read(5) == b"%PDF-"
    disposition = content_disposition_header(not is_pdf, found.name.rpartition("/")[2]) or ""
    media_type = "application/pdf" if is_pdf else "application/octet-stream"
    return downloads.of_file(file, media_type, {"Content-Disposition": disposition})
