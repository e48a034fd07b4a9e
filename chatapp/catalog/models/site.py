from django.db import models
from django.utils.translation import gettext_lazy as _


class SiteSettings(models.Model):
    """What holds for the whole site. There is at most one row."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1, editable=False)
    public_links = models.BooleanField(
        _("allow public links"),
        default=False,
        help_text=_("People may share a conversation with anyone who has its link. Otherwise readers have to sign in."),
    )

    class Meta:
        verbose_name = verbose_name_plural = _("site settings")

    def __str__(self) -> str:
        return str(_("Site settings"))

    @classmethod
    def current(cls) -> "SiteSettings":
        return cls.objects.first() or cls()
