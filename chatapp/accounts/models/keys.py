from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from chatapp.accounts import tokens
from chatapp.audit import trail
from chatapp.audit.models import Action

PREFIX = "parley-"
MAX_KEYS = 100


class ApiKeyManager(models.Manager["ApiKey"]):
    def issue(self, owner: User, name: str, by: str) -> str:
        """The key itself, which nobody can see again."""
        token = PREFIX + tokens.new()
        key = self.create(owner=owner, name=name, digest=tokens.digest(token), ending=token[-4:])
        trail.note(by, Action.ADDED, key.subject, **key.audited)
        return token


class ApiKey(models.Model):
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="api_keys", verbose_name=_("user"))
    name = models.CharField(_("name"), max_length=100, help_text=_("Where you will use it."))
    digest = models.CharField(max_length=64, unique=True, editable=False)
    ending = models.CharField(_("ends in"), max_length=4, editable=False)
    created_at = models.DateTimeField(_("created"), default=timezone.now, editable=False)
    used_on = models.DateField(_("last used"), null=True, editable=False)

    objects = ApiKeyManager()

    class Meta:
        default_permissions = ("view", "delete")
        ordering = ["-pk"]
        verbose_name = _("API key")
        verbose_name_plural = _("API keys")

    def __str__(self) -> str:
        return f"{self.name} (…{self.ending})"

    @property
    def subject(self) -> str:
        """In the audit trail."""
        return f"api_keys.{self.pk}"

    @property
    def audited(self) -> dict[str, str]:
        return {"owner": self.owner.get_username(), "name": self.name}
