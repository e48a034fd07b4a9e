from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


class Action(models.TextChoices):
    ADDED = "added", _("Added")
    CHANGED = "changed", _("Changed")
    REMOVED = "removed", _("Removed")
    ALLOWED = "allowed", _("Allowed")
    DENIED = "denied", _("Denied")


class Event(models.Model):
    """It has names and no foreign keys, so it outlasts those whom it is about."""

    at = models.DateTimeField(_("time"), default=timezone.now, db_index=True)
    actor = models.CharField(_("by"), max_length=200)
    action = models.CharField(_("action"), max_length=10, choices=Action)
    subject = models.CharField(_("subject"), max_length=250, db_index=True)
    changes = models.JSONField(default=list, help_text="Each is a key, its old value and its new one.")

    class Meta:
        default_permissions = ("view",)
        verbose_name = _("audit event")
        verbose_name_plural = _("audit trail")

    def __str__(self) -> str:
        return f"{self.get_action_display()}: {self.subject}"
