from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from agents import Image
from chatapp.catalog.models import Agent


@require_safe
@cache_control(private=True, max_age=365 * 24 * 3600)  # Its URL changes with it.
def picture(request: HttpRequest, slug: str) -> HttpResponse:
    assert isinstance(request.user, User)
    image = Image(get_object_or_404(Agent.objects.usable_by(request.user).exclude(picture=""), slug=slug).picture)
    return HttpResponse(image.data, image.media_type)
