"""Agents, with their stacks of tools, middleware and providers."""

from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import FETCH_PEERS, QuerySet
from django.forms import BaseInlineFormSet, ModelChoiceField
from django.forms.widgets import Script
from django.http import HttpRequest, JsonResponse
from django.shortcuts import get_object_or_404
from django.urls import URLPattern, path, reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from chatapp.catalog.admin.agent_form import AgentForm
from chatapp.catalog.admin.groups import GroupsAdmin
from chatapp.catalog.forms import MiddlewareForm, ProviderForm, ToolForm
from chatapp.catalog.models import Agent, Backend, McpServer, Middleware, Provider, Stacked, Tool
from chatapp.catalog.offers import offered_by
from chatapp.catalog.outline import outline


class StackFormSet(BaseInlineFormSet):  # type: ignore[type-arg]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._choices: dict[str, list[Any]] = {}

    def add_fields(self, form: Any, index: int | None) -> None:
        """Every row offers the same backends, servers and agents, so they are read once for all."""
        for name, field in form.fields.items():
            if isinstance(field, ModelChoiceField):
                if name not in self._choices:
                    self._choices[name] = [*iter(field.iterator(field))]  # Asking its length would be a query.
                field.choices = self._choices[name]
        super().add_fields(form, index)

    def clean(self) -> None:
        super().clean()
        if any("id" in form.errors for form in self.forms):  # Admin does not show such a row, nor so its error.
            raise ValidationError(
                _("A row has been deleted since you opened the page. Copy your edits, and open it again.")
            )


class StackInline(admin.StackedInline):  # type: ignore[type-arg]
    """A stack is part of its agent, and needs no permissions of its own."""

    formset = StackFormSet
    fk_name = "agent"
    extra = 0
    classes = ["stack"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).fetch_mode(FETCH_PEERS)

    def get_fields(self, request: HttpRequest, obj: Agent | None = None) -> Any:
        if self.has_change_permission(request, obj):
            return ["position", *self.form.declared_fields]
        return ["use", "summary"]

    def get_readonly_fields(self, request: HttpRequest, obj: Agent | None = None) -> list[str]:
        return [] if self.has_change_permission(request, obj) else ["summary"]

    @admin.display(description=_("settings"))
    def summary(self, row: Stacked) -> str:
        return "\n".join(f"{name}: {value}" for name, value in row.shown_settings().items()) or str(_("The defaults"))

    def has_view_permission(self, request: HttpRequest, obj: Agent | None = None) -> bool:
        return True

    def has_change_permission(self, request: HttpRequest, obj: Agent | None = None) -> bool:
        return request.user.has_perm(f"catalog.{'change' if obj else 'add'}_{self.parent_model._meta.model_name}")

    has_add_permission = has_delete_permission = has_change_permission


class ToolInline(StackInline):
    model, form = Tool, ToolForm


class MiddlewareInline(StackInline):
    model, form = Middleware, MiddlewareForm
    verbose_name_plural = _("Middleware, outermost first")


class ProviderInline(StackInline):
    model, form = Provider, ProviderForm
    verbose_name_plural = _("Context providers, in order after the history")


class PickableAdmin(GroupsAdmin):
    """What the pages of agents and of teams have in common."""

    form = AgentForm

    class Media:
        js = [Script("js/admin.js", type="module")]

    def get_readonly_fields(self, request: HttpRequest, obj: Agent | None = None) -> list[str]:
        return ["slug"] if obj else []

    def get_prepopulated_fields(self, request: HttpRequest, obj: Agent | None = None) -> Any:
        return {} if obj else {"slug": ["name"]}

    def render_change_form(self, request: Any, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if (agent := kwargs.get("obj")) and Agent.objects.usable_by(request.user).filter(pk=agent.pk).exists():
            context["try_url"] = reverse("chat", query={"agent": agent.slug, "details": 1})
        return super().render_change_form(request, context, *args, **kwargs)


@admin.register(Agent)
class AgentAdmin(PickableAdmin):
    inlines = [ToolInline, MiddlewareInline, ProviderInline]
    fieldsets = [
        (None, {"fields": ["name", "slug", "backend", "model", "vision", "instructions", "only_for"]}),
        (_("In a new conversation"), {"fields": ["description", "portrait", "starters"]}),
        (
            _("Limits and sampling"),
            {
                "classes": ["collapse"],
                "description": _("What is left blank is not sent, so the backend's default applies."),
                "fields": ["context_tokens", "max_tokens", "temperature", "reasoning_effort"],
            },
        ),
        (_("Limits on tools"), {"classes": ["collapse"], "fields": ["max_rounds", "max_result_characters"]}),
        (_("Structured output"), {"classes": ["collapse"], "fields": ["output_schema"]}),
    ]
    list_display = ["name", "backend", "model", "vision", "only_for"]
    search_fields = ["name", "model"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Agent]:
        return super().get_queryset(request).filter(mode="").select_related("backend")

    def render_change_form(self, request: Any, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if agent := kwargs.get("obj"):
            # After a failed save, `agent` holds what was posted.
            context["outline"] = outline(Agent.objects.fetch_mode(FETCH_PEERS).get(pk=agent.pk))
        return super().render_change_form(request, context, *args, **kwargs)

    def get_urls(self) -> list[URLPattern]:
        offers = self.admin_site.admin_view(require_POST(self.offers_view))
        return [path("offers/", offers, name="catalog_agent_offers"), *super().get_urls()]

    def offers_view(self, request: HttpRequest) -> JsonResponse:
        """The tools of the server that the query names, or else the models of the form's backend."""
        if not (self.has_change_permission(request) or self.has_add_permission(request)):
            raise PermissionDenied
        if slug := request.GET.get("server"):
            return JsonResponse(offered_by(get_object_or_404(McpServer, slug=slug)))
        pk = request.POST.get("backend", "")
        return JsonResponse(offered_by(get_object_or_404(Backend, pk=pk if pk.isdecimal() else None)))
