from typing import Any

from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext as _

from chatapp.conversations.models import Conversation
from chatapp.personal import closing

admin.site.unregister(User)


@admin.register(User)
class UserAdmin(auth_admin.UserAdmin):  # type: ignore[type-arg]
    readonly_fields = ["last_login", "date_joined"]

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Count what goes with a user without listing it: conversations are not for admins to see."""
        counts = {_("users"): len(objs), _("conversations"): Conversation.objects.filter(owner__in=objs).count()}
        protected = [_("The site’s last superuser")] if closing.leaves_no_admin(objs) else []
        return [str(user) for user in objs], counts, set(), protected

    def delete_model(self, request: HttpRequest, obj: User) -> None:
        closing.close(obj)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[User]) -> None:
        for user in queryset:
            closing.close(user)
