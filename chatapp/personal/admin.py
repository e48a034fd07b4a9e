from typing import Any

from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount
from django.contrib import admin, messages
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.forms import UserChangeForm
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from chatapp.accounts import addresses, mail
from chatapp.accounts.admin import show_link
from chatapp.audit import trail
from chatapp.audit.models import Action
from chatapp.conversations.models import Conversation
from chatapp.personal import closing

admin.site.unregister(User)


class UserForm(UserChangeForm):  # type: ignore[type-arg]
    def clean_email(self) -> str:
        if addresses.is_taken(address := str(self.cleaned_data["email"]), by_other_than=self.instance.pk):
            raise ValidationError(_("There is already an account with this address."))
        return address


@admin.register(User)
class UserAdmin(auth_admin.UserAdmin):  # type: ignore[type-arg]
    form = UserForm
    readonly_fields = ["last_login", "date_joined"]
    list_display = ["username", "email", "in_groups", "is_active", "is_staff", "has_two_step", "last_login"]
    actions = ["make_reset_link", "turn_off_two_step", "disconnect"]

    def get_queryset(self, request: HttpRequest) -> Any:
        two_step = Exists(Authenticator.objects.filter(user=OuterRef("pk")))
        return super().get_queryset(request).annotate(two_step=two_step).prefetch_related("groups")

    @admin.display(description=_("groups"))
    def in_groups(self, user: User) -> str:
        return ", ".join(group.name for group in user.groups.all())

    @admin.display(description=_("two-step"), boolean=True, ordering="two_step")
    def has_two_step(self, user: Any) -> bool:
        return bool(user.two_step)

    @admin.action(description=_("Make a link that resets the password"), permissions=["change"])
    def make_reset_link(self, request: HttpRequest, users: QuerySet[User]) -> HttpResponse | None:
        if len(users) != 1:
            self.message_user(request, _("Select one user."), messages.ERROR)
            return None
        trail.note(request.user.get_username(), Action.CHANGED, f"users.{users[0]}", reset_link="(new secret)")
        about = _("Give it to %(name)s. It works once, within a day.") % {"name": users[0]}
        title, path = str(_("The link that resets the password")), mail.reset_path(users[0])
        return show_link(request, title, path, about, "admin:auth_user_changelist")

    @admin.action(description=_("Turn off two-step sign-in"), permissions=["change"])
    def turn_off_two_step(self, request: HttpRequest, users: QuerySet[User]) -> None:
        Authenticator.objects.filter(user__in=users).delete()
        self.message_user(request, _("Two-step sign-in is off for them, until they set it up again."))

    @admin.action(description=_("Disconnect from single sign-on"), permissions=["change"])
    def disconnect(self, request: HttpRequest, users: QuerySet[User]) -> None:
        SocialAccount.objects.filter(user__in=users).delete()
        self.message_user(request, _("They are disconnected. Those who have no password need a link that resets it."))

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
