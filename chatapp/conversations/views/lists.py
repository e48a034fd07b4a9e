"""The sidebar, what can be done from it, and search."""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from chatapp.accounts.requests import SignedInRequest, refusal
from chatapp.conversations import listing
from chatapp.conversations.forms import ChangeForm, CursorForm, FolderForm, ListsForm, SearchForm
from chatapp.conversations.models import Conversation, Folder, Place
from chatapp.conversations.models.conversations import rearranged
from chatapp.conversations.search import results


@require_safe
@never_cache
def lists(request: SignedInRequest) -> HttpResponse:
    """With as many recent rows as the page has read, so that its reader keeps their place."""
    wanted = form.cleaned_data["rows"] if (form := ListsForm(request.GET)).is_valid() else 0
    return render(request, "chat/lists.html", listing.sidebar(request.user, max(wanted, listing.PAGE_SIZE)))


@require_safe
@never_cache
def rows(request: SignedInRequest, name: str) -> HttpResponse:
    cursor = CursorForm(request.GET)
    after = (cursor.cleaned_data["at"], cursor.cleaned_data["id"]) if cursor.is_valid() else None
    return render(request, "chat/rows.html", listing.page(request.user, name, after))


@require_POST
@transaction.atomic
def change(request: SignedInRequest, conversation_id: UUID) -> HttpResponse:
    kept = request.user.conversations.exclude(place=Place.TEMPORARY)
    conversation, form = get_object_or_404(kept.select_for_update(), pk=conversation_id), ChangeForm(request.POST)
    if not form.is_valid():
        return refusal(form)
    values: dict[str, Any] = {name: value for name in ("title", "place") if (value := form.cleaned_data[name])}
    if values.get("place") == Place.PINNED and kept.filter(place=Place.PINNED).count() >= listing.MAX_PINNED:
        return refusal(
            _("Up to %(count)d conversations can be pinned. Unpin one first.") % {"count": listing.MAX_PINNED}
        )
    if "folder" in request.POST:
        name = form.cleaned_data["folder"]
        values |= {"folder": listing.folder_named(request.user, name) if name else None, "place": Place.LISTED}
        if name and not values["folder"]:
            return _too_many_folders()
    conversation.change(**values)
    return _row(request, conversation)


@require_POST
def delete(request: SignedInRequest, conversation_id: UUID) -> HttpResponse:
    get_object_or_404(request.user.conversations, pk=conversation_id).discard()
    return HttpResponse(status=204)


@require_POST
@transaction.atomic
def restore(request: SignedInRequest, conversation_id: UUID) -> HttpResponse:
    deleted = Conversation.stored.filter(owner=request.user, is_deleted=True, expires_at__gt=timezone.now())
    if not (conversation := deleted.select_for_update().filter(pk=conversation_id).first()):
        return refusal(_("It is too late to undo that."), 404)
    conversation.restore()
    return _row(request, conversation)


@require_POST
def add_folder(request: SignedInRequest) -> HttpResponse:
    if not (form := FolderForm(request.POST)).is_valid():
        return refusal(form)
    return (
        HttpResponse(status=204)
        if listing.folder_named(request.user, form.cleaned_data["name"])
        else _too_many_folders()
    )


@require_POST
@transaction.atomic
def rename_folder(request: SignedInRequest, folder_id: int) -> HttpResponse:
    folder, form = get_object_or_404(request.user.folders, pk=folder_id), FolderForm(request.POST)
    if not form.is_valid():
        return refusal(form)
    folder.name = form.cleaned_data["name"]
    if request.user.folders.filter(name=folder.name).exclude(pk=folder_id).exists():
        return refusal(_("You already have a folder of that name."))
    folder.save()
    rearranged.send(Folder, owner_id=request.user.pk)
    return HttpResponse(status=204)


@require_POST
def delete_folder(request: SignedInRequest, folder_id: int) -> HttpResponse:
    """Its conversations return to the main list."""
    get_object_or_404(request.user.folders, pk=folder_id).delete()
    rearranged.send(Folder, owner_id=request.user.pk)
    return HttpResponse(status=204)


@require_POST  # A query in a URL would end up in a proxy's log.
def search(request: SignedInRequest) -> HttpResponse:
    form = SearchForm(request.GET)
    offset = form.cleaned_data["offset"] if form.is_valid() else 0
    found, has_more = results.search(request.user, request.POST.get("q", ""), offset)
    more = has_more and reverse("search", query={"offset": offset + results.PAGE_SIZE})
    return render(request, "chat/results.html", {"results": found, "more": more})


def _row(request: SignedInRequest, conversation: Conversation) -> HttpResponse:
    """The socket brings it too, but a page may have none."""
    return render(request, "chat/rows.html", {"rows": [listing.row_of(conversation)], "more": None})


def _too_many_folders() -> HttpResponse:
    return refusal(_("You can have up to %(count)d folders. Delete one first.") % {"count": listing.MAX_FOLDERS})
