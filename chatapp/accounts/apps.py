from importlib import import_module

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class AccountsConfig(AppConfig):
    name = "chatapp.accounts"
    verbose_name = _("Access")

    def ready(self) -> None:
        import_module("chatapp.accounts.standing")
