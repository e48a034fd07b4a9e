import logging
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpResponse
from django.utils.translation import gettext as _

from chatapp import bodies
from chatapp.accounts.requests import SignedInRequest, refusal

logger = logging.getLogger(__name__)


def takes_upload(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """For a view that reads a large body, and stores it."""

    @wraps(view)
    def guarded(request: SignedInRequest, **kwargs: Any) -> HttpResponse:
        with bodies.room(request.user.pk, max(bodies.size(request), bodies.UPLOAD)) as fits:
            if not fits:
                return refusal(_("You are uploading too much at once. Try again when the rest has arrived."), 429)
            try:
                return view(request, **kwargs)
            except OSError as error:
                logger.error("An upload could not be stored: %s", error)
                return refusal(_("The server cannot store files just now. Try again later, or tell an admin."), 503)

    return guarded
