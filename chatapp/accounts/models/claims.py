from django.conf import settings
from django.contrib.auth.models import Group
from django.db import models


class ClaimedGroup(models.Model):
    """A membership that a provider's claim has given, and so takes away again. Those that an admin gave stay."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    group = models.ForeignKey(Group, models.CASCADE, related_name="+")
    issuer = models.CharField(max_length=200)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Claimed group {self.pk}"
