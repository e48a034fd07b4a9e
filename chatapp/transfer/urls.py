from django.urls import path

from chatapp.transfer import views

urlpatterns = [
    path("settings/data/", views.data, name="data"),
    path("settings/data/imports/", views.data, {"template": "settings/imports.html"}, name="imports"),
    path("imports/", views.announce, name="announce_import"),
    path("imports/<uuid:job_id>/", views.receive),
    path("imports/<uuid:job_id>/start/", views.start),
    path("imports/<uuid:job_id>/dismiss/", views.dismiss, name="dismiss_import"),
    path("imports/<uuid:job_id>/report/", views.report, name="import_report"),
    path("export/", views.export_all, name="export"),
    path("c/<uuid:conversation_id>/markdown/", views.export_markdown),
]
