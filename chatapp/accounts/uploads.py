import logging
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.db import OperationalError
from django.http import HttpResponse
from django.utils.translation import gettext as _

from chatapp.accounts.requests import SignedInRequest, refusal

logger = logging.getLogger(__name__)


def takes_upload(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Lets the page say so when the disk is full, or the bucket does not answer."""

    @wraps(view)
    def guarded(request: SignedInRequest, **kwargs: Any) -> HttpResponse:
        try:
            return view(request, **kwargs)
        except (OSError, OperationalError) as error:
            logger.error("An upload could not be stored: %s", error)
            return refusal(_("The server cannot store files just now. Try again later, or tell an admin."), 503)

    return guarded
