from collections.abc import Sequence
from typing import Self
from uuid import UUID

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from agents import Message, Progress
from chatapp.conversations.fields import MessageField
from chatapp.conversations.models.conversations import Conversation

PICKED = "picked"


class Status(models.TextChoices):
    STREAMING = "streaming"
    WAITING = "waiting"
    COMPLETE = "complete"
    STOPPED = "stopped"
    TRUNCATED = "truncated"
    FAILED = "failed"
    INTERRUPTED = "interrupted"


class Turn(models.Model):
    """One speaker's message, in a tree: an edit of a question, or another try at a reply, is its sibling."""

    id = models.UUIDField(primary_key=True)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="turns", db_index=False)
    # Turns only ever go with their whole conversation, and cascading down a long chain would take a query per turn.
    parent = models.ForeignKey("self", models.DO_NOTHING, null=True, related_name="children")
    depth = models.PositiveIntegerField(help_text="How many turns come before it in its branch.")
    position = models.PositiveIntegerField(default=0, help_text="How many siblings are older.")
    message = MessageField()
    status = models.CharField(max_length=20, choices=Status, default=Status.COMPLETE)
    trace = models.TextField(blank=True, help_text="For Details: a line of JSON for each run that wrote the message.")

    # What `branches` adds for a page.
    versions: Sequence[UUID] = ()
    rating: str | None = None
    columns: Sequence[Turn] = ()
    # What a page shows of a live reply besides its message.
    blocks: Sequence[tuple[str, ...]] = ()
    progress: Progress | None = None

    class Meta:
        # With the last three, a walk through the tree reads no row, and so no message.
        indexes = [models.Index(fields=["conversation", "depth", "position", "id", "parent"], name="turns_by_depth")]

    def __str__(self) -> str:
        return f"Turn {self.pk}"

    @classmethod
    def after(cls, parent: Turn | None, conversation: Conversation, message: Message, status: Status) -> Self:
        depth = parent.depth + 1 if parent else 0
        return cls(message.id, conversation=conversation, parent=parent, depth=depth, message=message, status=status)

    @property
    def picked(self) -> str:
        """The slug that was picked in the composer. A team's member, or an agent that was mentioned, has another."""
        return str(self.message.metadata.get(PICKED, self.message.name))

    @property
    def is_counted(self) -> bool:
        """Whether its usage covers all its calls. One that is ended from outside, or fails, reports none."""
        return self.status not in (Status.STOPPED, Status.FAILED, Status.INTERRUPTED)

    @property
    def is_settled(self) -> bool:
        """Whether no run will ever add to it."""
        return self.status not in (Status.STREAMING, Status.WAITING)


class Feedback(models.Model):
    """A thumb and a comment on a reply. Admins see these, and not the reply."""

    turn = models.OneToOneField(Turn, models.CASCADE, related_name="feedback")
    agent = models.CharField(_("agent"), max_length=100)
    backend = models.CharField(_("backend"), max_length=50, blank=True)
    rating = models.CharField(_("rating"), max_length=4, choices={"up": _("Good"), "down": _("Bad")})
    comment = models.TextField(_("comment"), blank=True, max_length=4000)
    given_at = models.DateTimeField(_("given at"), auto_now=True, db_index=True)

    class Meta:
        verbose_name = verbose_name_plural = _("feedback")

    def __str__(self) -> str:
        return f"Feedback {self.pk}"


class SearchEntry(models.Model):
    """The terms by which a turn is found. A migration gives them the database's own full-text index."""

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", db_index=False)
    turn = models.OneToOneField(Turn, models.CASCADE, related_name="+")
    time = models.BigIntegerField(help_text="The message's, in milliseconds since 1970.")
    terms = models.TextField()

    class Meta:
        verbose_name_plural = "search entries"
        indexes = [models.Index(fields=["owner", "-time", "-id"], name="newest_search_entries")]

    def __str__(self) -> str:
        return f"Search entry {self.pk}"
