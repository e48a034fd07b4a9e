from typing import Any

from django.contrib.auth.models import User
from django.db.models.signals import pre_save
from django.dispatch import receiver


@receiver(pre_save, sender=User)
def lower_address(instance: User, **kwargs: Any) -> None:
    """allauth finds an account only by an address in lower case."""
    instance.email = instance.email.lower()


def is_taken(address: str, by_other_than: int | None = None) -> bool:
    """An address signs in and gets reset links, so it belongs to one account."""
    return bool(address) and User.objects.filter(email=address.lower()).exclude(pk=by_other_than or 0).exists()
