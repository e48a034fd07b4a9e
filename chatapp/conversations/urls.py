from django.urls import path, re_path

from chatapp.conversations import views

urlpatterns = [
    re_path(r"^conversations/(?P<offset>[0-9]{1,9})/$", views.more_conversations, name="more_conversations"),
    path("c/<uuid:conversation_id>/up-to/<uuid:turn_id>/", views.earlier_turns, name="earlier_turns"),
    path("c/<uuid:conversation_id>/delete/", views.delete, name="delete_conversation"),
    path("attachments/", views.upload, name="upload"),
    path("attachments/<uuid:attachment_id>/", views.attachment, name="attachment"),
]
