"""Connecting an account to someone's identity at a provider, and parting them again."""

from allauth.account.decorators import reauthentication_required
from allauth.socialaccount.models import SocialAccount
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from chatapp.accounts import standing
from chatapp.accounts.requests import SignedInRequest
from chatapp.catalog.models import SignIn

CONNECTING = "connecting"
"""This key of the session names the provider that its owner has just chosen to connect."""


@never_cache
@reauthentication_required(app="allauth.mfa")  # type: ignore[untyped-decorator]
def connect(request: SignedInRequest, slug: str) -> HttpResponse:
    """A page with a link, since the content security policy lets no form lead to another site."""
    provider = get_object_or_404(SignIn, slug=slug)
    request.session[CONNECTING] = slug
    return render(request, "account/sso_connect.html", {"provider": provider})


@require_POST
def disconnect(request: SignedInRequest, identity_id: int) -> HttpResponse:
    """Without a password, it is the only way in."""
    user = request.user
    identity = get_object_or_404(SocialAccount, pk=identity_id, user=user)
    if user.has_usable_password():
        with standing.recording(user.get_username(), user):
            identity.delete()
    return redirect("account")
