from typing import Any

from allauth.account.admin import EmailAddress
from allauth.account.decorators import secure_admin_login
from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.http import HttpRequest

admin.site.site_header = admin.site.site_title = "Parley admin"
admin.site.index_title = "Configuration"
# Admin's own form would be a way round allauth's rate limits.
admin.site.login = login_not_required(secure_admin_login(admin.site.login))  # type: ignore[method-assign]
admin.site.unregister([EmailAddress, User])


@admin.register(User)
class UserAdmin(auth_admin.UserAdmin):  # type: ignore[type-arg]
    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Count what goes with a user without listing it: conversations are not for admins to see."""
        _, counts, permissions, protected = super().get_deleted_objects(objs, request)
        return [str(user) for user in objs], counts, permissions, protected
