from django.conf import settings
from django.db import models

from chatapp.conversations.models.conversations import Conversation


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
