from django.urls import path

from chatapp.conversations import views

urlpatterns = [
    path("conversations/<int:offset>/", views.more_conversations, name="more_conversations"),
    path("c/<uuid:conversation_id>/up-to/<uuid:turn_id>/", views.earlier_turns, name="earlier_turns"),
    path("c/<uuid:conversation_id>/delete/", views.delete, name="delete_conversation"),
    path("attachments/", views.upload, name="upload"),
    path("attachments/<uuid:attachment_id>/", views.attachment, name="attachment"),
]
