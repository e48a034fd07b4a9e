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

from agents import File, History, Image, Message
from chatapp import database
from chatapp.catalog.models import Agent
from chatapp.conversations.fields import MessageField
from chatapp.conversations.pictures import Picture

PAGE_SIZE = 30
PAGE_CHARACTERS = 500_000
ATTACHMENT_SCHEME = "attachment:"
UNSENT_LIFETIME = timedelta(days=7)


class Conversation(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="conversations", db_index=False)
    title = models.CharField(max_length=100)
    agent = models.ForeignKey(Agent, models.SET_NULL, null=True, related_name="+", help_text="The last to be asked.")
    leaf = models.ForeignKey("Turn", models.DO_NOTHING, null=True, related_name="+", help_text="Ends the shown branch.")
    seq = models.PositiveIntegerField(default=0, help_text="The last event, not counting a live reply's journal.")
    active_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["owner", "-active_at"], name="newest_conversations")]

    def __str__(self) -> str:
        return f"Conversation {self.pk}"  # Not the title: this may reach an admin or a log.

    def get_absolute_url(self) -> str:
        return reverse("conversation", args=[self.pk])


class Status(models.TextChoices):
    STREAMING = "streaming"
    WAITING = "waiting"
    COMPLETE = "complete"
    STOPPED = "stopped"
    TRUNCATED = "truncated"
    FAILED = "failed"
    INTERRUPTED = "interrupted"


class Turn(models.Model):
    """One speaker's message, in a tree: another try at a reply is its sibling."""

    id = models.UUIDField(primary_key=True)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="turns", db_index=False)
    # Turns only ever go with their whole conversation, and cascading down a long chain would take a query per turn.
    parent = models.ForeignKey("self", models.DO_NOTHING, null=True, related_name="children")
    depth = models.PositiveIntegerField(help_text="How many turns come before it in its branch.")
    message = MessageField()
    status = models.CharField(max_length=20, choices=Status, default=Status.COMPLETE)
    trace = models.TextField(blank=True, help_text="For Details: a line of JSON for each run that wrote the message.")

    class Meta:
        indexes = [models.Index(fields=["conversation", "depth"], name="turns_by_depth")]

    def __str__(self) -> str:
        return f"Turn {self.pk}"

    @classmethod
    def after(cls, parent: "Turn | None", conversation: Conversation, message: Message, status: Status) -> Self:
        depth = parent.depth + 1 if parent else 0
        return cls(message.id, conversation.pk, parent and parent.pk, depth, message, status)

    def page(self) -> list["Turn"]:
        """The last screenful of the branch that ends with this turn, oldest first."""
        nearby = {turn.pk: turn for turn in self._before(self.depth, PAGE_SIZE - 1)}
        turns, characters = [self], 0
        while (parent_id := turns[-1].parent_id) in nearby and characters < PAGE_CHARACTERS:
            turns.append(nearby[parent_id])
            characters += sum(len(getattr(part, "text", "")) for part in turns[-1].message.parts)
        return turns[::-1]

    def history(self) -> History:
        """The messages that lead up to this turn. None is read until it is asked for."""
        depth, parent_id = self.depth, self.parent_id

        def load(count: int) -> list[Message]:
            nonlocal depth, parent_id
            rows = {row[0].id: row for row in self._before(depth, count).values_list("message", "parent")}
            messages = []
            while parent_id in rows:
                message, parent_id = rows[parent_id]
                messages.append(message)
            depth -= count
            return messages[::-1]

        return History(self.depth, lambda count: database.read(load, count))

    def _before(self, depth: int, count: int) -> models.QuerySet["Turn"]:
        """The turns of every branch on the `count` levels above this depth."""
        return Turn.objects.filter(conversation=self.conversation_id, depth__range=(depth - count, depth - 1))


class RemoteLink(models.Model):
    """A conversation that a remote agent holds. The row stays when it can no longer go on, so that it can be erased."""

    id = models.UUIDField(primary_key=True)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="remote_links")
    reply_id = models.UUIDField(null=True, help_text="The last reply that it knows, unless a run has taken it.")
    link = models.JSONField()

    def __str__(self) -> str:
        return f"Remote link {self.pk}"


class Grant(models.Model):
    """A person's sign-in to an outside service."""

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="grants", db_index=False)
    service = models.CharField(max_length=64, help_text="A digest of the service's settings.")
    secrets = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["owner", "service"], name="one_grant_per_service")]

    def __str__(self) -> str:
        return f"Grant {self.pk}"


class AttachmentQuerySet(models.QuerySet["Attachment"]):
    def unsent(self) -> Self:
        return self.filter(conversation=None)

    def abandoned(self) -> Self:
        return self.unsent().filter(created_at__lt=timezone.now() - UNSENT_LIFETIME)


class Attachment(models.Model):
    """An image from a person, a tool or a model, or a remote agent's file. Of an image, the original is not kept."""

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
