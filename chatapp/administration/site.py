from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import admin
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.shortcuts import redirect
from django.urls import path, reverse
from django.utils.decorators import method_decorator
from django.utils.translation import gettext_lazy as _

from chatapp.accounts import standing
from chatapp.audit import trail
from chatapp.catalog import document
from chatapp.usage import dashboard

_SAVING = ("_add", "_change", "_delete", "_changelist")


class AdminSite(admin.AdminSite):
    site_header = site_title = _("Parley admin")
    index_title = _("Overview")

    @method_decorator(login_not_required)
    def login(self, request: HttpRequest, extra_context: Any = None) -> Any:
        """Admin's own form asks for a password alone. It would be a way round the second step and the rate limits."""
        if not request.user.is_authenticated:
            return redirect_to_login(request.GET.get("next") or reverse("admin:index"))
        if not self.has_permission(request):
            raise PermissionDenied
        return redirect("admin:index")

    def password_change(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return redirect("account")

    def index(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return super().index(request, dashboard.context(request))

    def get_urls(self) -> Any:
        return [path("usage.csv", self.admin_view(dashboard.export), name="usage_export"), *super().get_urls()]

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        """Every admin page passes through here, so none can save without the audit trail."""

        @wraps(view)
        def audited(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
            name = getattr(request.resolver_match, "url_name", None) or ""
            if name.endswith("_history") and not request.user.has_perm("auth.view_user"):
                raise PermissionDenied  # It names users.
            if request.method == "POST" and name.endswith(_SAVING) and (state := _state_behind(name)):
                with trail.recording(request.user.get_username(), state):
                    return view(request, *args, **kwargs)
            return view(request, *args, **kwargs)

        return super().admin_view(audited, cacheable)


def _state_behind(url_name: str) -> Callable[[], trail.State] | None:
    if url_name.startswith("catalog_"):
        return document.audited
    return standing.audited if url_name.startswith(("auth_", "accounts_")) else None
