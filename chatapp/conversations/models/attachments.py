from contextlib import suppress
from datetime import timedelta
from typing import Self
from uuid import UUID, uuid4

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from agents import File, Image, tokens
from chatapp.conversations.models.conversations import Conversation
from chatapp.conversations.models.discarded import discard
from chatapp.conversations.models.stored import StoredFile
from chatapp.documents import Reading
from chatapp.pictures import Picture

ATTACHMENT_SCHEME = "attachment:"
MISSING = "missing:"
"""The URL of a file that an export named, but did not hold."""
UNSENT_LIFETIME = timedelta(days=7)


class AttachmentQuerySet(models.QuerySet["Attachment"]):
    def unsent(self) -> Self:
        return self.filter(conversation=None)

    def abandoned(self) -> Self:
        return self.unsent().filter(created_at__lt=timezone.now() - UNSENT_LIFETIME)


class Attachment(StoredFile):
    """An image, a document, or a file from a remote agent or an import. Of an image, the original is not kept."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="attachments")
    conversation = models.ForeignKey(Conversation, models.CASCADE, null=True, related_name="attachments")
    file = models.FileField(upload_to="attachments")
    name = models.CharField(max_length=255)
    media_type = models.CharField(max_length=100)
    width = models.PositiveIntegerField(default=0, help_text="Only an image has one.")
    height = models.PositiveIntegerField(default=0)
    reading = models.FileField(upload_to="attachments", blank=True, help_text="A document's text and passages.")
    tokens = models.PositiveIntegerField(
        null=True, help_text="Of its text. 0 if it has none, and null until it is read."
    )
    created_at = models.DateTimeField(default=timezone.now)

    objects = AttachmentQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Attachment {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("attachment", args=[self.pk])

    def as_part(self) -> Image | File:
        url = f"{ATTACHMENT_SCHEME}{self.pk}"
        if not self.width:
            return File(self.name, url, media_type=self.media_type)
        return Image(url, media_type=self.media_type, name=self.name, width=self.width, height=self.height)

    @staticmethod
    def id_in(part: object) -> UUID | None:
        """The attachment that a part stands for, if it does."""
        if isinstance(part, Image | File) and part.url.startswith(ATTACHMENT_SCHEME):
            with suppress(ValueError):  # A model or a tool can give any URL.
                return UUID(part.url.removeprefix(ATTACHMENT_SCHEME))
        return None

    def keep(self, name: str, content: Picture | File, reading: Reading | None = None) -> None:
        """Save the row and its files."""
        self.name, self.media_type = self.clean_name(name), content.media_type[:100]
        if isinstance(content, Picture):
            self.width, self.height = content.width, content.height
        files = {"file": content.data}
        if reading:
            self.tokens, files["reading"] = _tokens_in(reading), reading.to_bytes()
        with self.storing(**files):
            self.save(force_insert=True)

    def keep_reading(self, reading: Reading | None) -> None:
        """For a file that was not read when it came. With `None`, it cannot be."""
        row = Attachment.objects.filter(pk=self.pk)
        self.tokens = _tokens_in(reading) if reading else 0
        files = {"reading": reading.to_bytes()} if reading else {}
        with self.storing(**files):
            if not row.filter(tokens=None).update(reading=self.reading.name, tokens=self.tokens):
                discard(self.reading)  # The row has been deleted meanwhile, or read by another run.
                self.reading, self.tokens = row.values_list("reading", "tokens").first() or ("", 0)


def _tokens_in(reading: Reading) -> int:
    """Never 0, which stands for a file without text."""
    return tokens.of_text(reading.text) + 1
