from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from agents.connectors.local import Local
from chatapp.accounts import standing
from chatapp.accounts.first_run import FirstAgentForm
from chatapp.accounts.forms import NewUserForm
from chatapp.accounts.models import SetupLink
from chatapp.audit import trail
from chatapp.catalog.models import Agent


@login_not_required
@never_cache
def setup(request: HttpRequest, token: str) -> HttpResponse:
    if not SetupLink.objects.is_valid(token):
        return render(request, "account/setup_closed.html", status=404)
    admin_form = NewUserForm(request.POST or None)
    agent_form = None if Agent.objects.exists() else FirstAgentForm(request.POST or None)
    if all([admin_form.is_valid(), not agent_form or agent_form.is_valid()]):
        with trail.recording("(first run)", standing.audited):
            if not SetupLink.objects.redeem(token):
                return render(request, "account/setup_closed.html", status=404)
            admin = admin_form.create(is_staff=True, is_superuser=True)
            if agent_form:
                agent_form.create()
        login(request, admin)
        return redirect("chat")
    context = {"admin_form": admin_form, "agent_form": agent_form, "token": token, "has_local": Local.is_installed()}
    return render(request, "account/setup.html", context)


@login_not_required
@require_POST
def setup_test(request: HttpRequest, token: str) -> JsonResponse:
    if not SetupLink.objects.is_valid(token):
        raise Http404
    return JsonResponse(FirstAgentForm(request.POST).test())
