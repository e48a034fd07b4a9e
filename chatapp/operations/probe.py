"""What a request looks like once it has passed the proxy. `doctor` asks, with a token that is signed."""

from django.contrib.auth.decorators import login_not_required
from django.core import signing
from django.http import Http404, HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt

_SALT = "parley.doctor"


def token() -> str:
    return signing.dumps("", salt=_SALT)


@login_not_required
@csrf_exempt
def answer(request: HttpRequest, token: str) -> JsonResponse:
    try:
        signing.loads(token, salt=_SALT, max_age=300)
    except signing.BadSignature:
        raise Http404 from None
    forwarded = request.headers.get("X-Forwarded-For", "")
    return JsonResponse({"proxies": len(forwarded.split(",")) if forwarded else 0})
