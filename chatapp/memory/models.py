from typing import Any

from django.conf import settings
from django.db import models
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver
from django.utils.translation import gettext_lazy as _

from agents.memories import MAX_FACT_CHARACTERS
from chatapp.conversations.erasure import scrub_soon


class Memory(models.Model):
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memories")
    text = models.CharField(_("fact"), max_length=MAX_FACT_CHARACTERS)
    vector = models.BinaryField(
        default=b"", help_text="From the built-in model, once there are too many facts to give."
    )

    class Meta:
        ordering = ["-pk"]
        verbose_name_plural = "memories"

    def __str__(self) -> str:
        return f"Memory {self.pk}"


@receiver([post_save, post_delete], sender=Memory)
def scrub_old_words(created: bool = False, **kwargs: Any) -> None:
    if not created:
        scrub_soon()
