"""Links by e-mail. They are sent only where `PARLEY_URL` is set, and so never follow a request's Host header."""

import logging
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.core.mail import send_mail
from django.db import transaction
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode
from django.utils.translation import gettext as _

logger = logging.getLogger(__name__)

# No page waits for the mail server, and so none tells by its speed whether an address has an account.
_sender = ThreadPoolExecutor(1, "mail")


def reset_path(user: User) -> str:
    uid = urlsafe_base64_encode(str(user.pk).encode())
    return reverse("password_reset_confirm", args=[uid, default_token_generator.make_token(user)])


def send_reset(user: User) -> None:
    text = _("Open this link to choose a new password for %(name)s. If you did not ask for it, you need do nothing.")
    _send(user.email, _("Your Parley password"), text % {"name": user.get_username()}, reset_path(user))


def send_invitation(address: str, path: str, inviter: str) -> None:
    text = _("%(name)s has invited you to Parley. Open this link to choose a username and a password.")
    _send(address, _("Your invitation to Parley"), text % {"name": inviter}, path)


def _send(address: str, subject: str, text: str, path: str) -> None:
    def send() -> None:
        try:
            send_mail(subject, f"{text}\n\n{settings.PUBLIC_URL}{path}\n", None, [address])
        except Exception as error:
            logger.error("An e-mail could not be sent: %s. The doctor command checks the mail server.", error)

    transaction.on_commit(partial(_sender.submit, send))
