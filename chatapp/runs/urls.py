from django.urls import path

from chatapp.runs import views

urlpatterns = [
    path("", views.chat, name="chat"),
    path("c/<uuid:conversation_id>/", views.chat, name="conversation"),
    path("commands/", views.command, name="command"),
]
