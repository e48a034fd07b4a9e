"""Teams, with their members."""

from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from chatapp.catalog.admin.agents import MiddlewareInline, PickableAdmin, ProviderInline, StackFormSet, StackInline
from chatapp.catalog.configured import SettingError
from chatapp.catalog.models import Agent, Member, Team


class MemberFormSet(StackFormSet):
    def clean(self) -> None:
        super().clean()
        kept = [getattr(form, "cleaned_data", {}) for form in self.forms]
        try:
            self.instance.check_members([row["agent"] for row in kept if row.get("agent") and not row.get("DELETE")])
        except SettingError as error:
            raise ValidationError(error.problem) from None


class MemberInline(StackInline):
    model, fk_name, formset = Member, "team", MemberFormSet
    verbose_name_plural = _("Members, in the order in which they speak")

    def get_extra(self, request: HttpRequest, obj: Agent | None = None, **kwargs: Any) -> int:
        return 0 if obj else 2

    def get_fields(self, request: HttpRequest, obj: Agent | None = None) -> Any:
        return ["position", "agent"]

    def get_readonly_fields(self, request: HttpRequest, obj: Agent | None = None) -> list[str]:
        return []


class TeamMiddlewareInline(MiddlewareInline):
    verbose_name_plural = _("Middleware for every member and the moderator, outside their own")


class TeamProviderInline(ProviderInline):
    verbose_name_plural = _("Context providers for every member, before their own")


@admin.register(Team)
class TeamAdmin(PickableAdmin):
    inlines = [MemberInline, TeamMiddlewareInline, TeamProviderInline]
    fieldsets = [
        (None, {"fields": ["name", "slug", "mode", "rounds", "moderator", "instructions", "only_for"]}),
        (_("In a new conversation"), {"classes": ["collapse"], "fields": ["description", "portrait", "starters"]}),
    ]
    list_display = ["name", "mode", "speakers", "only_for"]
    search_fields = ["name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Team]:
        return (
            super()
            .get_queryset(request)
            .exclude(mode="")
            .prefetch_related("members__agent__groups", "moderator__groups")
        )

    def get_form(self, request: HttpRequest, obj: Team | None = None, change: bool = False, **kwargs: Any) -> Any:
        help_texts = {"instructions": _("Every member gets these after its own, and so does the moderator.")}
        return super().get_form(request, obj, change, help_texts=help_texts, **kwargs)

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"mode": "round-robin"}

    @admin.display(description=_("members"))
    def speakers(self, team: Team) -> str:
        return ", ".join(member.agent.name for member in team.members.all())

    @admin.display(description=_("open to"))
    def only_for(self, row: Team) -> str:
        parts = [row.moderator, *(member.agent for member in row.members.all())]
        limited = ", ".join(dict.fromkeys(agent.name for agent in parts if agent and agent.groups.all()))
        own = super().only_for(row)
        return _("%(groups)s, if they may use %(agents)s") % {"groups": own, "agents": limited} if limited else own

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        try:
            Team.objects.get(pk=form.instance.pk).build()
        except SettingError as error:
            self.message_user(request, _("This team cannot answer yet. %(cause)s") % {"cause": error}, messages.ERROR)
