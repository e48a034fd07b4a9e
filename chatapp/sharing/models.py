import secrets
from uuid import UUID

from django.core.signing import Signer
from django.db import models
from django.urls import reverse

from chatapp.catalog.models import SiteSettings
from chatapp.conversations.models import Conversation, Turn
from chatapp.conversations.models.conversations import TITLE_LENGTH


def new_token() -> str:
    return secrets.token_urlsafe(24)


class Share(models.Model):
    """A turn that has ended never changes, so a snapshot is no copy: it is the branch up to `leaf`."""

    token = models.CharField(primary_key=True, max_length=32, default=new_token)
    conversation = models.OneToOneField(Conversation, models.CASCADE, related_name="share")
    leaf = models.ForeignKey(Turn, models.CASCADE, related_name="+")
    title = models.CharField(max_length=TITLE_LENGTH)
    wants_public = models.BooleanField(default=False)
    taken_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"Share of conversation {self.conversation_id}"  # Not the token: this may reach a log.

    def get_absolute_url(self) -> str:
        return reverse("shared", args=[self.pk])

    @property
    def is_public(self) -> bool:
        """An admin who stops allowing public links also closes those that there are."""
        return self.wants_public and SiteSettings.current().public_links

    @property
    def signer(self) -> Signer:
        """Vouches for the files that the snapshot shows, so that its link opens none from another branch."""
        return Signer(salt=f"share {self.pk}", sep=".")

    def file_url(self, attachment_id: UUID) -> str:
        return reverse("shared_file", args=[self.pk, self.signer.sign(str(attachment_id))])
