from django.contrib import admin
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from chatapp.conversations.models import Feedback


@admin.register(Feedback)
class FeedbackAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    fields = list_display = ("given_at", "person", "agent", "rating", "comment")
    list_filter = ["rating", "agent"]
    list_select_related = ["turn__conversation__owner"]
    ordering = ["-given_at"]

    @admin.display(description=_("person"))
    def person(self, feedback: Feedback) -> str:
        return feedback.turn.conversation.owner.get_username()

    def has_add_permission(self, request: HttpRequest, obj: Feedback | None = None) -> bool:
        return False

    has_change_permission = has_delete_permission = has_add_permission
