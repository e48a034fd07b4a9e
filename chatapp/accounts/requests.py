from django.conf import settings
from django.contrib.auth.models import User
from django.forms import BaseForm
from django.http import HttpRequest, JsonResponse


class SignedInRequest(HttpRequest):
    """What `LoginRequiredMiddleware` guarantees to every view that has not opted out."""

    user: User


def refusal(cause: str | BaseForm, status: int = 400) -> JsonResponse:
    """An answer that the page's script shows to the person."""
    message = cause if isinstance(cause, str) else next(iter(cause.errors.values()))[0]
    return JsonResponse({"error": message}, status=status)


def site_url(request: HttpRequest) -> str:
    """For an address that is shown to whoever asked. Behind a proxy, only `PARLEY_URL` knows it."""
    return str(settings.PUBLIC_URL) or request.build_absolute_uri("/").rstrip("/")
