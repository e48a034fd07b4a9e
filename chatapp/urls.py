from django.contrib import admin
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.urls import include, path


@login_not_required
async def healthz(request: HttpRequest) -> HttpResponse:
    return HttpResponse("ok", content_type="text/plain")


urlpatterns = [
    path("", include("chatapp.runs.urls")),
    path("", include("chatapp.conversations.urls")),
    path("", include("chatapp.accounts.urls")),
    path("details/", include("chatapp.inspector.urls")),
    path("admin/", admin.site.urls),
    path("healthz", healthz),
]
