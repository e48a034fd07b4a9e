from collections.abc import Callable
from functools import wraps
from typing import Any
from uuid import UUID

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.core.signing import BadSignature
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from chatapp.accounts.requests import SignedInRequest
from chatapp.catalog.models import SiteSettings
from chatapp.conversations.models import Place
from chatapp.conversations.views import attachments
from chatapp.sharing import snapshot
from chatapp.sharing.models import Share

View = Callable[..., HttpResponseBase]


@require_http_methods(["GET", "POST"])
@never_cache
@transaction.atomic
def manage(request: SignedInRequest, conversation_id: UUID) -> HttpResponse:
    """The content of the Share dialog, after doing what its form asks."""
    kept = request.user.conversations.exclude(place=Place.TEMPORARY)
    conversation = get_object_or_404(kept.select_for_update(), pk=conversation_id)
    share, may_be_public = Share.objects.filter(conversation=conversation).first(), SiteSettings.current().public_links
    if not (last := conversation.leaf):
        raise Http404
    last = last if last.is_settled else last.parent or last
    match request.POST.get("do"):
        case "revoke" if share:
            share.delete()
            share = None
        case "snapshot" | "access" as do if share or do == "snapshot":
            share = share or Share(conversation=conversation)
            if do == "snapshot":
                share.leaf, share.title = last, conversation.title
            share.wants_public = may_be_public and "public" in request.POST
            share.save(update_fields=None if do == "snapshot" else ["wants_public"])
    is_behind = share and (share.leaf_id, share.title) != (last.pk, conversation.title)
    title = (share or conversation).title
    context = {"share": share, "title": title, "may_be_public": may_be_public, "is_behind": is_behind}
    return render(request, "sharing/form.html", context)


@require_safe
@never_cache
def links(request: SignedInRequest) -> HttpResponse:
    shares = Share.objects.filter(conversation__owner=request.user, conversation__is_deleted=False)
    context = {"shares": shares.order_by("-taken_at"), "may_be_public": SiteSettings.current().public_links}
    return render(request, "settings/links.html", context)


@require_POST
def revoke(request: SignedInRequest, conversation_id: UUID) -> HttpResponse:
    Share.objects.filter(conversation=conversation_id, conversation__owner=request.user).delete()
    return redirect("links")


def for_readers(view: View) -> View:
    """Gives the view the share of the URL's token, if this visitor may read it."""

    @login_not_required
    @require_safe
    @wraps(view)
    def checked(request: HttpRequest, token: str, **arguments: Any) -> HttpResponseBase:
        live = Share.objects.filter(conversation__is_deleted=False, conversation__owner__is_active=True)
        share = get_object_or_404(live, pk=token)
        if not request.user.is_authenticated and not share.is_public:
            return redirect_to_login(request.get_full_path())
        response = view(request, share, **arguments)
        response["X-Robots-Tag"] = "noindex"
        return response

    return checked


@for_readers
@never_cache
def shared(request: HttpRequest, share: Share, depth: int = 0) -> HttpResponse:
    context = snapshot.page(share, min(depth, 2**30))
    return render(request, "sharing/turns.html" if depth else "sharing/page.html", context)


@for_readers
def shared_file(request: HttpRequest, share: Share, signed: str) -> HttpResponseBase:
    try:
        attachment_id = share.signer.unsign(signed)
    except BadSignature:
        raise Http404 from None
    return attachments.serve(request, get_object_or_404(share.conversation.attachments, pk=attachment_id))
