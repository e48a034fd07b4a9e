from django.http import HttpRequest
from django.urls import reverse

from chatapp.accounts.requests import site_url


def callback_url(request: HttpRequest, slug: str) -> str:
    """A provider compares the one that admin showed with the one that a sign-in sends, to the letter."""
    return site_url(request) + reverse("sso_callback", args=[slug])
