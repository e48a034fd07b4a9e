from django.conf import settings
from django.contrib.auth.models import User
from django.core.validators import RegexValidator
from django.db import connection, models
from django.utils.translation import gettext_lazy as _

MAX_PROMPTS = 500


class Profile(models.Model):
    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="profile")
    instructions = models.TextField(_("personal instructions"), blank=True, max_length=10_000)
    is_closing = models.BooleanField(default=False, help_text="The account goes once its conversations are erased.")

    def __str__(self) -> str:
        return f"Profile {self.pk}"

    @classmethod
    def instructions_of(cls, user: User) -> str:
        """Each message waits for this, and the ORM would take ten times as long as the query."""
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT instructions FROM {cls._meta.db_table} WHERE user_id = %s", [user.pk])
            return str((cursor.fetchone() or [""])[0])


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
