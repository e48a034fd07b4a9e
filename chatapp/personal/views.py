from allauth.mfa.utils import is_mfa_enabled
from allauth.socialaccount.models import SocialAccount
from django.contrib.auth import logout
from django.contrib.auth.models import User
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from chatapp.accounts import standing
from chatapp.accounts.requests import SignedInRequest
from chatapp.catalog.models import SignIn
from chatapp.personal import closing
from chatapp.personal.forms import CloseForm, InstructionsForm, PromptForm
from chatapp.personal.models import Profile, Prompt


@never_cache
def instructions(request: SignedInRequest) -> HttpResponse:
    profile = Profile.objects.filter(user=request.user).first() or Profile(user=request.user)
    if (form := InstructionsForm(request.POST or None, instance=profile)).is_valid():
        form.save()
        return redirect(reverse("settings", query={"saved": 1}))
    return render(request, "settings/instructions.html", {"form": form})


@never_cache
def prompts(request: SignedInRequest, prompt_id: int | None = None) -> HttpResponse:
    prompt = get_object_or_404(request.user.prompts, pk=prompt_id) if prompt_id else Prompt(owner=request.user)
    if (form := PromptForm(request.POST or None, instance=prompt)).is_valid():
        form.save()
        return redirect("prompts")
    return render(request, "settings/prompts.html", {"form": form, "prompts": request.user.prompts.all()})


@require_POST
def delete_prompt(request: SignedInRequest, prompt_id: int) -> HttpResponse:
    request.user.prompts.filter(pk=prompt_id).delete()
    return redirect("prompts")


@require_safe
@never_cache
def offered_prompts(request: SignedInRequest) -> HttpResponse:
    return JsonResponse({"prompts": list(request.user.prompts.values("name", "text"))})


@never_cache
def account(request: SignedInRequest) -> HttpResponse:
    user = User.objects.get(pk=request.user.pk)
    if not (form := CloseForm(request.POST or None, user=user)).is_valid():
        identities = {identity.provider: identity for identity in SocialAccount.objects.filter(user=user)}
        providers = [(row, identities.get(row.settings["issuer"])) for row in SignIn.objects.all()]
        context = {"form": form, "providers": providers, "has_two_step": is_mfa_enabled(user)}
        return render(request, "settings/account.html", context)
    with standing.recording(user.get_username(), user):
        closing.close(user)
    logout(request)
    return render(request, "settings/closed.html")
