from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from chatapp.accounts import standing
from chatapp.accounts.forms import NewUserForm
from chatapp.accounts.models import Invitation
from chatapp.audit import trail


@login_not_required
@never_cache
def accept(request: HttpRequest, token: str) -> HttpResponse:
    invitation, form = Invitation.objects.behind(token), NewUserForm(request.POST or None)
    if not invitation or invitation.is_address_taken:
        return render(request, "account/link_closed.html", status=404)
    if not form.is_valid():
        return render(request, "account/invitation.html", {"form": form, "invitation": invitation})
    named = User.objects.filter(username=form.cleaned_data["username"])
    with trail.recording(f"(invitation {invitation.pk})", lambda: standing.of_users(named)):
        if not invitation.redeem():
            return render(request, "account/link_closed.html", status=404)
        user = form.create(email=invitation.email)
        user.groups.set(invitation.groups.all())
    login(request, user)
    return redirect("chat")
