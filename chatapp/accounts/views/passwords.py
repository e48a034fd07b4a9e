from typing import Any

from allauth.account import views as allauth
from allauth.core import ratelimit
from django.conf import settings
from django.contrib.auth import views as auth
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordResetForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse, reverse_lazy
from django.views.decorators.cache import never_cache

from chatapp.accounts import mail
from chatapp.accounts.requests import SignedInRequest
from chatapp.catalog.models import SignIn

_change = allauth.PasswordChangeView.as_view(success_url=reverse_lazy("chat"))


class LoginView(allauth.LoginView):  # type: ignore[misc]
    extra_context = {"providers": SignIn.objects.all}


def change(request: SignedInRequest) -> Any:
    """Someone who has only single sign-on cannot give themselves a password, which would outlast their leaving."""
    return _change(request) if request.user.has_usable_password() else redirect("account")


@login_not_required
@never_cache
def forgotten(request: HttpRequest) -> HttpResponse:
    """The answer is the same whether or not the address has an account."""
    if not ((form := PasswordResetForm(request.POST or None)).is_valid() and settings.MAILERS):
        return render(request, "account/password_forgotten.html", {"form": form, "can_send": bool(settings.MAILERS)})
    address = form.cleaned_data["email"]
    if refusal := ratelimit.consume_or_429(request, action="reset_password", key=address.lower()):
        return refusal  # type: ignore[no-any-return]
    for user in form.get_users(address):
        mail.send_reset(user)
    return redirect(reverse("password_forgotten", query={"sent": 1}))


# It signs nobody in, so a link is no way round the second step.
reset = auth.PasswordResetConfirmView.as_view(
    template_name="account/password_reset.html", success_url=reverse_lazy("account_login", query={"reset": 1})
)
