from django.contrib import admin
from django.utils.translation import gettext_lazy as _

from chatapp.audit.admin import ReadOnlyAdmin
from chatapp.conversations.models import Feedback


@admin.register(Feedback)
class FeedbackAdmin(ReadOnlyAdmin):
    fields = list_display = ("given_at", "person", "agent", "backend", "rating", "comment")
    list_filter = ["rating", "agent"]
    list_select_related = ["turn__conversation__owner"]
    ordering = ["-given_at"]

    @admin.display(description=_("person"))
    def person(self, feedback: Feedback) -> str:
        return feedback.turn.conversation.owner.get_username()
