from datetime import timedelta
from typing import Any

from django.apps import apps
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext


def _days(least: int) -> dict[str, Any]:
    return {"null": True, "blank": True, "validators": [MinValueValidator(least), MaxValueValidator(36_500)]}


class SiteSettings(models.Model):
    """What holds for the whole site. There is at most one row."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1, editable=False)
    public_links = models.BooleanField(
        _("allow public links"),
        default=False,
        help_text=_("People may share a conversation with anyone who has its link. Otherwise readers have to sign in."),
    )
    keep_conversations_days = models.PositiveIntegerField(
        _("days to keep conversations"),
        **_days(1),
        help_text=_("One with no newer message is erased within the hour, for good. Blank keeps them all."),
    )
    keep_usage_days = models.PositiveIntegerField(
        _("days to keep usage"), **_days(31), help_text=_("At least 31, which quotas need. Blank keeps it all.")
    )
    keep_audit_days = models.PositiveIntegerField(
        _("days to keep the audit trail"), **_days(1), help_text=_("Blank keeps it all.")
    )

    class Meta:
        verbose_name = verbose_name_plural = _("site settings")

    def __str__(self) -> str:
        return str(_("Site settings"))

    def old_conversations(self) -> models.QuerySet[Any]:
        """Those that it does not keep."""
        conversations: models.QuerySet[Any] = apps.get_model("conversations", "Conversation").objects.all()
        days = self.keep_conversations_days
        return conversations.filter(active_at__lt=timezone.now() - timedelta(days)) if days else conversations.none()

    def warning(self) -> str:
        """For whoever has just saved it."""
        count = self.old_conversations().count()
        warning = ngettext(
            "%(count)d conversation is older than this site keeps, and will be erased within the hour.",
            "%(count)d conversations are older than this site keeps, and will be erased within the hour.",
            count,
        )
        return warning % {"count": count} if count else ""

    @classmethod
    def current(cls) -> SiteSettings:
        return cls.objects.first() or cls()
