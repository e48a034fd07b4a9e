from django.contrib import admin
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils.translation import gettext_lazy as _

from chatapp.audit.models import Event


class ReadOnlyAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    def has_add_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False

    has_change_permission = has_delete_permission = has_add_permission


@admin.register(Event)
class EventAdmin(ReadOnlyAdmin):
    list_display = ["at", "actor", "action", "subject", "in_short"]
    fields = ["at", "actor", "action", "subject", "in_full"]
    list_filter = ["action", "at"]
    search_fields = ["actor", "subject"]
    ordering = ["-at", "-pk"]

    @admin.display(description=_("values"))
    def in_short(self, event: Event) -> str:
        context = {"changes": event.changes[:6], "more": len(event.changes[6:]), "length": 80}
        return render_to_string("admin/changes.html", context)

    @admin.display(description=_("values"))
    def in_full(self, event: Event) -> str:
        return render_to_string("admin/changes.html", {"changes": event.changes})
