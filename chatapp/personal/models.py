from django.conf import settings
from django.contrib.auth.models import User
from django.core.validators import RegexValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from chatapp.statements import prepared

MAX_PROMPTS = 500


class Profile(models.Model):
    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="profile")
    instructions = models.TextField(_("personal instructions"), blank=True, max_length=10_000)
    is_closing = models.BooleanField(default=False, help_text="The account goes once its conversations are erased.")

    def __str__(self) -> str:
        return f"Profile {self.pk}"

    @staticmethod
    def instructions_of(user: User) -> str:
        return "".join(_instructions(user.pk))


@prepared
def _instructions(user_id: int) -> models.QuerySet[Profile, str]:
    return Profile.objects.filter(user=user_id).values_list("instructions", flat=True)


class Prompt(models.Model):
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="prompts", db_index=False)
    name = models.CharField(
        _("name"), max_length=50, validators=[RegexValidator(r"^[^\s/]+\Z", _("A name has no spaces or slashes."))]
    )
    text = models.TextField(_("text"), max_length=20_000)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["owner", "name"], name="one_prompt_per_name")]

    def __str__(self) -> str:
        return f"Prompt {self.pk}"
