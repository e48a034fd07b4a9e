from typing import Any
from urllib.parse import urlsplit

from allauth.account.admin import EmailAddress
from allauth.mfa.admin import Authenticator
from allauth.socialaccount.admin import SocialAccount, SocialApp, SocialToken
from django import forms
from django.conf import settings
from django.contrib import admin
from django.contrib.auth.models import Group
from django.db import models
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from chatapp.accounts import mail
from chatapp.accounts.models import ApiKey, Invitation
from chatapp.accounts.requests import site_url
from chatapp.accounts.sso.callback import callback_url
from chatapp.catalog.admin.services import ServiceAdmin
from chatapp.catalog.forms import SignInForm
from chatapp.catalog.models import SignIn

admin.site.unregister([EmailAddress, Authenticator, SocialAccount, SocialApp, SocialToken])


def show_link(request: HttpRequest, title: str, path: str, about: str, back: str) -> HttpResponse:
    """Only a digest of it is stored, or nothing, so this is the one time."""
    context: dict[str, Any] = {"title": title, "link": site_url(request) + path, "about": about, "back": reverse(back)}
    context["is_local"] = urlsplit(context["link"]).hostname in ("localhost", "127.0.0.1", "::1")
    return TemplateResponse(request, "admin/link.html", admin.site.each_context(request) | context)


class InvitationForm(forms.ModelForm):  # type: ignore[type-arg]
    groups = forms.ModelMultipleChoiceField(
        Group.objects.order_by("name"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        label=gettext_lazy("Groups"),
    )


@admin.register(Invitation)
class InvitationAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    form = InvitationForm
    list_display = ["__str__", "joins", "uses", "expires_at"]
    search_fields = ["email", "note"]
    formfield_overrides = {
        models.DateTimeField: {
            "form_class": forms.DateTimeField,
            "widget": forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M"),
            "help_text": settings.TIME_ZONE,
        }
    }

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).prefetch_related("groups")

    @admin.display(description=gettext_lazy("groups"))
    def joins(self, invitation: Invitation) -> str:
        return ", ".join(group.name for group in invitation.groups.all())

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if not change:
            obj.path = reverse("invitation", args=[obj.new_token()])
        super().save_model(request, obj, form, change)

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: str | None = None) -> HttpResponse:
        about = _("Give it to whoever is to join.")
        if obj.email and settings.MAILERS:
            mail.send_invitation(obj.email, obj.path, request.user.get_username())
            about = _("It is being sent to %(address)s.") % {"address": obj.email}
        elif obj.email:
            about = _("No mail was sent, since the server has no EMAIL_URL. Give the link to whoever is to join.")
        return show_link(request, _("The invitation link"), obj.path, about, "admin:accounts_invitation_changelist")


@admin.register(ApiKey)
class ApiKeyAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """A key is personal: an admin can revoke one, but neither make nor see one."""

    fields = list_display = ("name", "owner", "ending", "created_at", "used_on")
    list_select_related = ["owner"]
    search_fields = ["name", "owner__username", "ending"]

    def has_add_permission(self, request: HttpRequest, obj: ApiKey | None = None) -> bool:
        return False

    has_change_permission = has_add_permission


@admin.register(SignIn)
class SignInAdmin(ServiceAdmin):
    form = SignInForm

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"use": "oidc"}

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        slug = getattr(kwargs.get("obj"), "slug", "") or "NAME"
        context["redirect_uri"] = callback_url(request, slug)
        return super().render_change_form(request, context, *args, **kwargs)
