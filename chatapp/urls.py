from django.contrib import admin
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.templatetags.static import static
from django.urls import include, path
from django.views.decorators.cache import cache_control

from chatapp.operations import health, probe
from chatapp.usage import views as usage


@login_not_required  # Browsers ask for it without cookies.
@cache_control(max_age=3600)
def manifest(request: HttpRequest) -> HttpResponse:
    """What makes the site installable. It is no static file, because an installed app keeps asking for the same URL."""
    icons = [
        {"src": static(f"icon-{side}.png"), "sizes": f"{side}x{side}", "type": "image/png", "purpose": "any maskable"}
        for side in (192, 512)
    ]
    app = {"id": "/", "name": "Parley", "start_url": "/", "display": "standalone", "background_color": "#ffffff"}
    return JsonResponse({**app, "icons": icons}, content_type="application/manifest+json")


urlpatterns = [
    path("", include("chatapp.runs.urls")),
    path("", include("chatapp.conversations.urls")),
    path("", include("chatapp.accounts.urls")),
    path("", include("chatapp.personal.urls")),
    path("", include("chatapp.sharing.urls")),
    path("", include("chatapp.transfer.urls")),
    path("agents/", include("chatapp.catalog.urls")),
    path("documents/", include("chatapp.knowledge.urls")),
    path("settings/memories/", include("chatapp.memory.urls")),
    path("settings/usage/", usage.own, name="usage"),
    path("details/", include("chatapp.inspector.urls")),
    path("admin/", admin.site.urls),
    path("healthz", health.alive),
    path("readyz", health.ready),
    path("healthz/probe/<str:token>/", probe.answer, name="probe"),
    path("manifest.json", manifest, name="manifest"),
]
