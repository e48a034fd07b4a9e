from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from chatapp.accounts.forms import ApiKeyForm
from chatapp.accounts.models import ApiKey
from chatapp.accounts.requests import SignedInRequest, site_url
from chatapp.audit import trail
from chatapp.audit.models import Action
from chatapp.catalog.models import Agent


@never_cache
def keys(request: SignedInRequest) -> HttpResponse:
    user, token = request.user, ""
    if (form := ApiKeyForm(request.POST or None, instance=ApiKey(owner=user))).is_valid():
        token, form = ApiKey.objects.issue(user, form.cleaned_data["name"], by=user.get_username()), ApiKeyForm()
    slugs = list(Agent.objects.usable_by(user).values_list("slug", flat=True))
    context = {"form": form, "token": token, "keys": user.api_keys.all(), "slugs": slugs, "url": site_url(request)}
    return render(request, "settings/keys.html", context)


@require_POST
@transaction.atomic
def revoke(request: SignedInRequest, key_id: int) -> HttpResponse:
    key = get_object_or_404(request.user.api_keys, pk=key_id)
    trail.note(request.user.get_username(), Action.REMOVED, key.subject, **key.audited)
    key.delete()
    return redirect("api_keys")
