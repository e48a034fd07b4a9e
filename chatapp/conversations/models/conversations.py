from datetime import timedelta
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.dispatch import Signal
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext

from chatapp import terms
from chatapp.catalog.models import Agent

TITLE_LENGTH = 200
TEMPORARY_LIFETIME = timedelta(hours=24)
UNDO_TIME = timedelta(seconds=30)

changed = Signal()
"""Sent with a `conversation` whose place in the list, or whose shown branch, is no longer what its pages have."""
rearranged = Signal()
"""Sent with an `owner_id` whose whole list has changed."""


class Place(models.TextChoices):
    LISTED = "listed"
    PINNED = "pinned"
    ARCHIVED = "archived"
    TEMPORARY = "temporary"


class Folder(models.Model):
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="folders", db_index=False)
    name = models.CharField(max_length=100)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["owner", "name"], name="one_folder_per_name")]

    def __str__(self) -> str:
        return f"Folder {self.pk}"


class UndeletedManager(models.Manager["Conversation"]):
    def get_queryset(self) -> models.QuerySet[Conversation]:
        return super().get_queryset().filter(is_deleted=False)


class Conversation(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="conversations", db_index=False)
    title = models.CharField(max_length=TITLE_LENGTH)
    title_terms = models.TextField(editable=False)
    agent = models.ForeignKey(Agent, models.SET_NULL, null=True, related_name="+", help_text="The last to be asked.")
    leaf = models.ForeignKey("Turn", models.DO_NOTHING, null=True, related_name="+", help_text="Ends the shown branch.")
    seq = models.PositiveIntegerField(default=0, help_text="The last event, not counting a live reply's journal.")
    active_at = models.DateTimeField(default=timezone.now)
    place = models.CharField(max_length=10, choices=Place, default=Place.LISTED)
    folder = models.ForeignKey(Folder, models.SET_NULL, null=True, related_name="conversations")
    origin = models.CharField(max_length=200, blank=True, help_text="Its product and its id there, if it was imported.")
    has_files = models.BooleanField(default=False, help_text="Without any, a run need not look for documents.")
    is_deleted = models.BooleanField(default=False)
    expires_at = models.DateTimeField(null=True, help_text="When it is erased, if it is deleted or temporary.")

    objects = UndeletedManager()  # Being the first, it is also what `user.conversations` uses.
    stored = models.Manager()  # noqa: DJ012  It is no field.

    class Meta:
        indexes = [
            models.Index(fields=["owner", "place", "folder", "-active_at", "-id"], name="newest_conversations"),
            models.Index(fields=["expires_at"], condition=Q(expires_at__isnull=False), name="expiring_conversations"),
            models.Index(fields=["origin"], name="conversations_by_origin"),
        ]

    def __str__(self) -> str:
        return f"Conversation {self.pk}"  # Not the title: this may reach an admin or a log.

    def save(self, **options: Any) -> None:
        self.title_terms = terms.line(terms.of(self.title))
        super().save(**options)

    def get_absolute_url(self) -> str:
        return reverse("conversation", args=[self.pk])

    @property
    def is_temporary(self) -> bool:
        return self.place == Place.TEMPORARY

    @staticmethod
    def title_from(text: str, length: int = 80) -> str:
        return " ".join(text.strip()[: length * 4].replace("\0", "").split())[:length].rstrip() or gettext("Untitled")

    def change(self, **values: Any) -> None:
        """Store these fields and no others, which a live reply may be changing, and tell the pages."""
        for name, value in values.items():
            setattr(self, name, value)
        self.save(update_fields=[*values, "title_terms"] if "title" in values else [*values])
        changed.send(Conversation, conversation=self)

    def retitle(self, title: str, first_message: str) -> None:
        """Unless it has been given a title of its own since it got that of its first message."""
        unnamed = Conversation.objects.select_for_update().filter(pk=self.pk, title=self.title_from(first_message))
        if stored := unnamed.first():
            stored.change(title=title)
            self.title = title

    def discard(self) -> None:
        """Hide it at once. It is erased when the time to undo that is over."""
        self.change(is_deleted=True, expires_at=timezone.now() + UNDO_TIME)

    def restore(self) -> None:
        self.change(is_deleted=False, expires_at=timezone.now() + TEMPORARY_LIFETIME if self.is_temporary else None)
