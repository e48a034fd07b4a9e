import mimetypes
from contextlib import suppress
from datetime import timedelta
from typing import Self
from uuid import UUID, uuid4

from django.conf import settings
from django.core.files.base import ContentFile
from django.db import DatabaseError, models
from django.urls import reverse
from django.utils import timezone

from agents import File, Image
from chatapp.conversations.models.conversations import Conversation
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


class Attachment(models.Model):
    """An image, or a file from a remote agent or an import. Of an image, the original is not kept."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="attachments")
    conversation = models.ForeignKey(Conversation, models.CASCADE, null=True, related_name="attachments")
    file = models.FileField(upload_to="attachments")
    name = models.CharField(max_length=255)
    media_type = models.CharField(max_length=100)
    width = models.PositiveIntegerField(default=0, help_text="Only an image has one.")
    height = models.PositiveIntegerField(default=0)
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

    def keep(self, name: str, content: Picture | File) -> None:
        """Save the row and its file."""
        self.name, self.media_type, extension = self.clean_name(name), content.media_type[:100], ""
        if isinstance(content, Picture):
            self.width, self.height = content.width, content.height
            extension = mimetypes.guess_extension(content.media_type) or ""
        self.file.save(f"{self.pk}{extension}", ContentFile(content.data), False)
        try:
            self.save(force_insert=True)
        except DatabaseError:  # Its conversation may just have been deleted, and no file may outlive that.
            self.file.delete(save=False)
            raise

    @staticmethod
    def clean_name(name: str) -> str:
        return "".join(filter(str.isprintable, name))[-255:] or "image"

    def read(self) -> bytes:
        with self.file.open("rb") as file:
            return bytes(file.read())
