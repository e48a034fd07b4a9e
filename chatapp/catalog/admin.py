from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.forms.widgets import Script
from django.http import HttpRequest, JsonResponse
from django.shortcuts import get_object_or_404
from django.urls import URLPattern, path, reverse
from django.views.decorators.http import require_POST

from chatapp.catalog.forms import AgentForm, BackendForm, MiddlewareForm, ProviderForm, list_models
from chatapp.catalog.models import Agent, Backend, Middleware, Provider

SCRIPT = Script("js/admin.js", type="module")


@admin.register(Backend)
class BackendAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    form = BackendForm
    list_display = ["slug", "connector", "address"]

    class Media:
        js = [SCRIPT]

    def get_fields(self, request: HttpRequest, obj: Backend | None = None) -> Any:
        """The fields of components are not the model's, so someone who may only look gets the summary."""
        if obj and not self.has_change_permission(request, obj):
            return self.list_display
        names = dict.fromkeys(["slug", "preset", *BackendForm.declared_fields])
        return [name for name in names if not name.endswith("-remove") or (obj and obj.secrets)]

    @admin.display(ordering="use")
    def connector(self, backend: Backend) -> str:
        return backend.use

    def address(self, backend: Backend) -> str:
        return str(backend.settings.get("base_url", ""))

    def get_urls(self) -> list[URLPattern]:
        test = self.admin_site.admin_view(require_POST(self.test_view))
        return [path("test/", test, name="catalog_backend_test"), *super().get_urls()]

    def test_view(self, request: HttpRequest) -> JsonResponse:
        backend = get_object_or_404(Backend, pk=pk) if (pk := request.GET.get("id", "")).isdecimal() else None
        if not (self.has_change_permission(request) if backend else self.has_add_permission(request)):
            raise PermissionDenied
        return JsonResponse(BackendForm(request.POST, instance=backend).test())


class StackInline(admin.StackedInline):  # type: ignore[type-arg]
    """A stack is part of its agent, and needs no permissions of its own."""

    extra = 0
    classes = ["stack"]

    def get_fields(self, request: HttpRequest, obj: Agent | None = None) -> Any:
        return ["position", *self.form.declared_fields] if self.has_change_permission(request, obj) else ["use"]

    def has_view_permission(self, request: HttpRequest, obj: Agent | None = None) -> bool:
        return True

    def has_change_permission(self, request: HttpRequest, obj: Agent | None = None) -> bool:
        return request.user.has_perm("catalog.change_agent" if obj else "catalog.add_agent")

    has_add_permission = has_delete_permission = has_change_permission


class MiddlewareInline(StackInline):
    model, form = Middleware, MiddlewareForm
    verbose_name_plural = "Middleware, outermost first"


class ProviderInline(StackInline):
    model, form = Provider, ProviderForm
    verbose_name_plural = "Context providers, in order after the history"


@admin.register(Agent)
class AgentAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    form = AgentForm
    inlines = [MiddlewareInline, ProviderInline]
    fieldsets = [
        (None, {"fields": ["name", "slug", "backend", "model", "vision", "instructions", "only_for"]}),
        (
            "Limits and sampling",
            {
                "classes": ["collapse"],
                "description": "What is left blank is not sent, so the backend's default applies.",
                "fields": ["context_tokens", "max_tokens", "temperature", "reasoning_effort"],
            },
        ),
    ]
    list_display = ["name", "backend", "model", "vision", "only_for"]
    search_fields = ["name", "model"]

    class Media:
        js = [SCRIPT]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Agent]:
        return super().get_queryset(request).prefetch_related("groups")

    def get_readonly_fields(self, request: HttpRequest, obj: Agent | None = None) -> list[str]:
        return ["slug"] if obj else []

    def get_prepopulated_fields(self, request: HttpRequest, obj: Agent | None = None) -> Any:
        return {} if obj else {"slug": ["name"]}

    @admin.display(description="open to")
    def only_for(self, agent: Agent) -> str:
        return ", ".join(group.name for group in agent.groups.all()) or "Everyone"

    def view_on_site(self, agent: Agent) -> str:
        return reverse("chat", query={"agent": agent.slug})

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        form.instance.groups.set(form.cleaned_data["only_for"])

    def get_urls(self) -> list[URLPattern]:
        models = self.admin_site.admin_view(require_POST(self.models_view))
        return [path("models/", models, name="catalog_agent_models"), *super().get_urls()]

    def models_view(self, request: HttpRequest) -> JsonResponse:
        if not (self.has_change_permission(request) or self.has_add_permission(request)):
            raise PermissionDenied
        pk = request.POST.get("backend", "")
        return JsonResponse(list_models(get_object_or_404(Backend, pk=pk if pk.isdecimal() else None)))
