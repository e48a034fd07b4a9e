import os
from typing import Any

from django.conf import settings
from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "chatapp.settings")
http = get_asgi_application()

# These import models, so they have to wait for Django to be set up.
from channels.auth import AuthMiddlewareStack  # noqa: E402
from channels.routing import ProtocolTypeRouter  # noqa: E402

from chatapp.api import application as api  # noqa: E402
from chatapp.runs import supervisor  # noqa: E402
from chatapp.runs.socket import ChatSocket  # noqa: E402

router = ProtocolTypeRouter({"http": http, "websocket": AuthMiddlewareStack(ChatSocket.as_asgi())})


async def application(scope: dict[str, Any], receive: Any, send: Any) -> None:
    await supervisor.ensure_started()  # Daphne has no lifespan events.
    if scope["type"] == "http" and settings.IS_BEHIND_TLS:  # Unless the proxy's X-Forwarded-Proto says otherwise.
        scope["scheme"] = "https"
    if scope["path"] in ("/healthz", "/readyz"):  # A balancer asks by the node's address, which is no name of the site.
        scope["headers"] = [(b"host", b"localhost")]
    is_for_api = scope["type"] == "http" and scope["path"].startswith(api.PREFIX)
    await (api.application if is_for_api else router)(scope, receive, send)
