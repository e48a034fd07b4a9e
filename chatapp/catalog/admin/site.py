from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from chatapp.catalog.models import SiteSettings


@admin.register(SiteSettings)
class SiteSettingsAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if not self.has_view_or_change_permission(request):
            raise PermissionDenied
        return redirect("admin:catalog_sitesettings_change", SiteSettings.objects.get_or_create()[0].pk)

    def save_model(self, request: HttpRequest, obj: SiteSettings, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if warning := obj.warning():
            self.message_user(request, warning, messages.WARNING)

    def has_add_permission(self, request: HttpRequest, obj: SiteSettings | None = None) -> bool:
        return False

    has_delete_permission = has_add_permission
