"""Backends and MCP servers, each with a button that tests it."""

import shlex
from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.forms.widgets import Script
from django.http import HttpRequest, JsonResponse
from django.shortcuts import get_object_or_404
from django.urls import URLPattern, path
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from chatapp.catalog.forms import BackendForm, McpServerForm
from chatapp.catalog.models import Backend, McpServer, Service
from chatapp.catalog.offers import offered_by


class ServiceAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    form: Any
    change_form_template = "admin/catalog/service_form.html"
    list_display = ["slug", "kind", "address"]

    class Media:
        js = [Script("js/admin.js", type="module")]

    def has_change_permission(self, request: HttpRequest, obj: Service | None = None) -> bool:
        return super().has_change_permission(request) and not (obj and obj.is_file_only)

    def get_fields(self, request: HttpRequest, obj: Service | None = None) -> Any:
        """The fields of components are not the model's, so someone who may only look gets the summary."""
        if obj and not self.has_change_permission(request, obj):
            return self.list_display
        names = dict.fromkeys(["slug", *{"preset"} & self.form.declared_fields.keys(), *self.form.declared_fields])
        return [name for name in (*names, *self.model.columns) if not name.endswith("-remove") or (obj and obj.secrets)]

    @admin.display(description=_("kind"), ordering="use")
    def kind(self, service: Service) -> str:
        return service.use

    @admin.display(description=_("address"))
    def address(self, service: Service) -> str:
        values = service.settings
        if "command" in values:
            return shlex.join([values["command"], *values.get("args", ())])
        return str(values.get("base_url") or values.get("url") or values.get("issuer", ""))

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        context["may_test"] = self._may_test(request, kwargs.get("obj"))
        return super().render_change_form(request, context, *args, **kwargs)

    def get_urls(self) -> list[URLPattern]:
        test = self.admin_site.admin_view(require_POST(self.test_view))
        return [path("test/", test, name=f"catalog_{self.opts.model_name}_test"), *super().get_urls()]

    def test_view(self, request: HttpRequest) -> JsonResponse:
        service = get_object_or_404(self.model, pk=pk) if (pk := request.GET.get("id", "")).isdecimal() else None
        if not self._may_test(request, service):
            raise PermissionDenied
        if service and service.is_file_only:
            return JsonResponse(offered_by(service))
        return JsonResponse(self.form(request.POST, instance=service).test())

    def _may_test(self, request: HttpRequest, service: Service | None) -> bool:
        return self.has_change_permission(request) if service else self.has_add_permission(request)


@admin.register(Backend)
class BackendAdmin(ServiceAdmin):
    form = BackendForm


@admin.register(McpServer)
class McpServerAdmin(ServiceAdmin):
    form = McpServerForm

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"use": "http"}
