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
