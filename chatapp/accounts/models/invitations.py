from datetime import datetime, timedelta

from django.contrib.auth.models import Group
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator
from django.db import models
from django.db.models import F
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from chatapp.accounts import addresses, tokens

LIFETIME = timedelta(days=7)


def usual_expiry() -> datetime:
    return (timezone.now() + LIFETIME).replace(second=0, microsecond=0)


class InvitationQuerySet(models.QuerySet["Invitation"]):
    def open(self) -> InvitationQuerySet:
        return self.filter(uses__gt=0, expires_at__gt=timezone.now())

    def behind(self, token: str) -> Invitation | None:
        return self.open().filter(digest=tokens.digest(token)).first()


class Invitation(models.Model):
    digest = models.CharField(max_length=64, unique=True, editable=False)
    note = models.CharField(_("note"), max_length=100, blank=True, help_text=_("Only admins see it."))
    email = models.EmailField(
        _("e-mail address"),
        blank=True,
        help_text=_("The account gets it. If this site can send mail, the link is sent there."),
    )
    groups = models.ManyToManyField(Group, blank=True, related_name="+", verbose_name=_("groups"))
    uses = models.PositiveSmallIntegerField(
        _("accounts left"),
        default=1,
        validators=[MaxValueValidator(10_000)],
        help_text=_("How many people can still join with the link."),
    )
    expires_at = models.DateTimeField(_("expires"), default=usual_expiry)

    objects = InvitationQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]
        verbose_name = _("invitation")
        verbose_name_plural = _("invitations")

    def __str__(self) -> str:
        return self.email or self.note or _("Invitation %(number)s") % {"number": self.pk}

    def clean(self) -> None:
        if not self.pk and (self.uses == 0 or (self.expires_at and self.expires_at < timezone.now())):
            raise ValidationError(_("Nobody could use this link. Give it an account, and a time in the future."))
        if self.email and self.uses and self.uses > 1:
            raise ValidationError({"uses": _("An invitation to one address is for one account.")})
        if self.uses and self.is_address_taken:
            raise ValidationError({"email": _("There is already an account with this address.")})

    @property
    def is_address_taken(self) -> bool:
        return addresses.is_taken(self.email)

    def new_token(self) -> str:
        self.digest = tokens.digest(token := tokens.new())
        return token

    def redeem(self) -> bool:
        """Call it in the transaction that makes the account: of two that race for the last use, one gets it."""
        return not self.is_address_taken and bool(
            Invitation.objects.open().filter(pk=self.pk).update(uses=F("uses") - 1)
        )
