"""Prices and quotas as an admin sets them. Counting is the `usage` app's job."""

from decimal import Decimal
from typing import Any

from django.conf import settings
from django.contrib.auth.models import Group
from django.core.exceptions import ValidationError
from django.core.validators import MinValueValidator
from django.db import models
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver
from django.utils.translation import gettext_lazy as _

from chatapp.catalog.models.agents import Agent
from chatapp.catalog.models.services import Backend, rebuild_agents

_RATE: dict[str, Any] = {"max_digits": 10, "decimal_places": 6, "validators": [MinValueValidator(0)]}


class Price(models.Model):
    """In US dollars for a million tokens. It takes the place of the model's list price."""

    RATES = ("input", "output", "cached", "cache_write")

    backend = models.ForeignKey(Backend, models.CASCADE, related_name="prices", verbose_name=_("backend"))
    model = models.CharField(_("model"), max_length=200, blank=True, help_text=_("As agents name it."))
    input = models.DecimalField(_("input"), **_RATE, help_text=_("In US dollars for a million tokens."))
    output = models.DecimalField(_("output"), **_RATE)
    cached = models.DecimalField(
        _("cached input"), null=True, blank=True, **_RATE, help_text=_("Blank costs as input does.")
    )
    cache_write = models.DecimalField(
        _("cache write"), null=True, blank=True, **_RATE, help_text=_("Blank costs as input does.")
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["backend", "model"], name="one_price_per_model")]
        ordering = ["backend__slug", "model"]
        verbose_name = _("price")
        verbose_name_plural = _("prices")

    def __str__(self) -> str:
        return f"{self.backend}: {self.model}"

    def clean(self) -> None:
        if not self.model and self.backend_id and "model" not in self.backend.connector.ignores:
            raise ValidationError({"model": _("This is required.")})


class Period(models.TextChoices):
    DAY = "day", _("Day")
    MONTH = "month", _("Calendar month")


class Quota(models.Model):
    MEASURES = ("messages", "tokens", "cost")

    slug = models.SlugField(_("name"), unique=True, help_text=_("Letters, digits, - and _. Only admins see it."))
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, null=True, blank=True, related_name="+", verbose_name=_("user")
    )
    group = models.ForeignKey(Group, models.CASCADE, null=True, blank=True, related_name="+", verbose_name=_("group"))
    agent = models.ForeignKey(
        Agent, models.CASCADE, null=True, blank=True, related_name="+", verbose_name=_("agent or team")
    )
    each = models.BooleanField(
        _("for each person"), default=False, help_text=_("Otherwise all whom it covers share the one amount.")
    )
    period = models.CharField(_("period"), max_length=5, choices=Period, default=Period.MONTH)
    messages = models.PositiveBigIntegerField(_("messages"), null=True, blank=True, validators=[MinValueValidator(1)])
    tokens = models.PositiveBigIntegerField(
        _("tokens"), null=True, blank=True, validators=[MinValueValidator(1)], help_text=_("Input and output together.")
    )
    cost = models.DecimalField(
        _("cost"),
        max_digits=11,
        decimal_places=2,
        null=True,
        blank=True,
        validators=[MinValueValidator(Decimal("0.01"))],
        help_text=_("In US dollars. A model that has no price costs nothing."),
    )

    class Meta:
        ordering = ["slug"]
        verbose_name = _("quota")
        verbose_name_plural = _("quotas")

    def __str__(self) -> str:
        return self.slug

    def clean(self) -> None:
        if self.user_id and self.group_id:
            raise ValidationError({"group": _("A quota is for a user or for a group, and not for both.")})
        if all(getattr(self, measure) is None for measure in self.MEASURES):
            raise ValidationError(_("A quota needs a limit: messages, tokens or cost."))

    @property
    def is_shared(self) -> bool:
        return not (self.each or self.user_id)


@receiver([post_save, post_delete], sender=Price)
@receiver([post_save, post_delete], sender=Quota)
def budget_changed(**kwargs: Any) -> None:
    rebuild_agents()
