import base64
import secrets
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.mfa.adapter import DefaultMFAAdapter
from django.http import HttpRequest

from chatapp.catalog.encryption import seal, unseal


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def add_message(self, *args: Any, **kwargs: Any) -> None:
        """The chat shows no flash messages, so "Successfully signed in" would turn up much later, in admin."""

    def is_reauthentication_required(self, *, app: str, **kwargs: Any) -> bool:
        """Before a way in is changed. Someone who has only single sign-on has nothing here to be asked for."""
        return app == "allauth.mfa" and bool(self.get_reauthentication_methods(self.request.user))


class TwoStepAdapter(DefaultMFAAdapter):  # type: ignore[misc]
    def encrypt(self, text: str) -> str:
        return seal({"text": text})

    def decrypt(self, encrypted_text: str) -> str:
        """If the site's key has been lost, no code fits."""
        return str((unseal(encrypted_text) or {}).get("text") or base64.b32encode(secrets.token_bytes(20)).decode())
