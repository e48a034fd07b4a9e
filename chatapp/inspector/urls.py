from django.urls import path

from chatapp.inspector import views

urlpatterns = [
    path("<uuid:turn_id>/", views.details, name="details"),
    path("<uuid:turn_id>/sent/<slug:digest>/", views.sent, name="sent"),
]
