from django.urls import path

from chatapp.sharing import views

urlpatterns = [
    path("c/<uuid:conversation_id>/share/", views.manage),
    path("settings/links/", views.links, name="links"),
    path("settings/links/<uuid:conversation_id>/revoke/", views.revoke, name="revoke"),
    path("s/<slug:token>/", views.shared, name="shared"),
    path("s/<slug:token>/from/<int:depth>/", views.shared, name="shared_from"),
    path("s/<slug:token>/files/<str:signed>/", views.shared_file, name="shared_file"),
]
