from django.contrib.auth.models import User
from django.http import HttpRequest


class SignedInRequest(HttpRequest):
    """What `LoginRequiredMiddleware` guarantees to every view that has not opted out."""

    user: User
