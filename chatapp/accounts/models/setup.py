from django.contrib.auth.models import User
from django.db import models

from chatapp.accounts import tokens


class SetupLinkManager(models.Manager["SetupLink"]):
    def issue(self) -> str | None:
        """A new token, unless the site already has an admin."""
        if _has_admin():
            self.all().delete()
            return None
        token = tokens.new()
        self.create(digest=tokens.digest(token))
        return token

    def is_valid(self, token: str) -> bool:
        return self.filter(digest=tokens.digest(token)).exists() and not _has_admin()

    def redeem(self, token: str) -> bool:
        """Use up every link. Call it in a transaction: of two that race, one finds nothing left to delete."""
        return self.is_valid(token) and self.all().delete()[0] > 0


class SetupLink(models.Model):
    """Proof that a visitor can read the server's console, and so may create the first admin."""

    digest = models.CharField(max_length=64, unique=True)

    objects = SetupLinkManager()

    def __str__(self) -> str:
        return f"Setup link {self.pk}"


def _has_admin() -> bool:
    return User.objects.filter(is_superuser=True).exists()
