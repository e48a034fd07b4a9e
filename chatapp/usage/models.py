"""The ledger names agents and backends by their slugs, so what they used outlasts them."""

from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.models import Group, User
from django.db import models
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

LEASE = timedelta(seconds=15)
"""A hold or a ticket lasts this long without its process."""

COMPLETE, STOPPED, INTERRUPTED = "complete", "stopped", "interrupted"


def lease_end() -> datetime:
    return timezone.now() + LEASE


class Call(models.Model):
    """One request to a backend. It holds no text."""

    at = models.DateTimeField(default=timezone.now, db_index=True)
    # A call may end after its user has been deleted, and is still counted.
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+", db_constraint=False
    )
    source = models.CharField(max_length=10, help_text="chat, api or indexing.")
    asked = models.CharField(max_length=50, help_text="The agent or team that the message was for.")
    agent = models.CharField(max_length=50, help_text="Whose call it was: that one, a member, or one that is a tool.")
    backend = models.CharField(max_length=50, help_text="Blank for the built-in embedding model.")
    model = models.CharField(max_length=200)
    purpose = models.CharField(max_length=20)
    outcome = models.CharField(max_length=20, help_text="complete, stopped, interrupted, or the cause of a failure.")
    is_message = models.BooleanField(default=False, help_text="With this call, its message was counted.")
    is_turn = models.BooleanField(default=False, help_text="With this call, its message was counted for its agent.")
    input_tokens = models.PositiveIntegerField(default=0)
    output_tokens = models.PositiveIntegerField(default=0)
    cached_tokens = models.PositiveIntegerField(default=0)
    reasoning_tokens = models.PositiveIntegerField(default=0)
    cache_write_tokens = models.PositiveIntegerField(default=0)
    is_estimate = models.BooleanField(default=False)
    cost = models.BigIntegerField(null=True, help_text="In billionths of a dollar. Null if the model had no price.")
    first_token_ms = models.PositiveIntegerField(null=True)
    duration_ms = models.PositiveIntegerField(default=0)

    class Meta:
        default_permissions = ("view",)
        verbose_name = _("model call")
        verbose_name_plural = _("model calls")

    def __str__(self) -> str:
        return f"Call {self.pk}"

    @property
    def has_failed(self) -> bool:
        return self.outcome not in (COMPLETE, STOPPED)


class Scope(models.TextChoices):
    SITE = "site"
    GROUP = "group"
    USER = "user"


class Tally(models.Model):
    """A day's calls, added up as they are recorded: for the site, for their user, and for each group of that user's.

    Quotas and charts read these, and so take no longer as the ledger grows.
    """

    KEYS = ("scope", "holder", "day", "asked", "agent", "backend")
    SUMS = (
        "messages",
        "turns",
        "calls",
        "errors",
        "estimates",
        "unpriced",
        "input_tokens",
        "output_tokens",
        "cost",
        "timed",
        "first_token_ms",
    )

    scope = models.CharField(max_length=5, choices=Scope)
    holder = models.BigIntegerField(help_text="The id of the group or the user, or 0.")
    day = models.DateField()
    asked = models.CharField(max_length=50)
    agent = models.CharField(max_length=50)
    backend = models.CharField(max_length=50)
    messages = models.BigIntegerField()
    turns = models.BigIntegerField()
    calls = models.BigIntegerField()
    errors = models.BigIntegerField()
    estimates = models.BigIntegerField()
    unpriced = models.BigIntegerField()
    input_tokens = models.BigIntegerField()
    output_tokens = models.BigIntegerField()
    cost = models.BigIntegerField()
    timed = models.BigIntegerField(help_text="How many calls `first_token_ms` is the sum of.")
    first_token_ms = models.BigIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["scope", "holder", "day", "asked", "agent", "backend"], name="one_tally")
        ]
        # With this, ranking thousands of users over a year reads no row.
        indexes = [
            models.Index(
                fields=["scope", "holder", "day", "agent", "backend", "cost", "input_tokens", "output_tokens"],
                name="tally_sizes",
            )
        ]
        default_permissions = ()
        verbose_name_plural = "tallies"

    def __str__(self) -> str:
        return f"Tally {self.pk}"


class Hold(models.Model):
    """What a call that is under way may take of a quota. It goes in the transaction that records the call."""

    call = models.UUIDField()
    run = models.UUIDField(help_text="All calls for one message hold the same one message.")
    quota_id = models.BigIntegerField()
    user_id = models.BigIntegerField()
    is_message = models.BooleanField()
    is_spent = models.BooleanField(default=False, help_text="Its call has used all of this, and waits for more.")
    tokens = models.BigIntegerField()
    cost = models.BigIntegerField()
    expires_at = models.DateTimeField(default=lease_end)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["call", "quota_id"], name="one_hold_per_quota")]
        default_permissions = ()

    def __str__(self) -> str:
        return f"Hold {self.pk}"


class Ticket(models.Model):
    """A call's place at a backend that takes only so many at once."""

    call = models.UUIDField(unique=True)
    backend = models.CharField(max_length=50)
    user_id = models.BigIntegerField()
    round = models.BigIntegerField(help_text="Each person has one call in a round, and rounds are served in order.")
    is_running = models.BooleanField()
    expires_at = models.DateTimeField(default=lease_end)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Ticket {self.pk}"


@receiver(post_delete, sender=User)
@receiver(post_delete, sender=Group)
def forget_holder(instance: User | Group, **kwargs: Any) -> None:
    Tally.objects.filter(scope=Scope.USER if isinstance(instance, User) else Scope.GROUP, holder=instance.pk).delete()
