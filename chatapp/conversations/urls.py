from django.urls import path, re_path

from chatapp.conversations.views import attachments, lists, turns

urlpatterns = [
    path("lists/", lists.lists, name="lists"),
    re_path(r"^lists/(?P<name>recent|archived|[0-9]{1,18})/$", lists.rows, name="list"),
    path("search/", lists.search, name="search"),
    path("c/<uuid:conversation_id>/change/", lists.change),
    path("c/<uuid:conversation_id>/delete/", lists.delete),
    path("c/<uuid:conversation_id>/restore/", lists.restore),
    path("folders/", lists.add_folder),
    path("folders/<int:folder_id>/rename/", lists.rename_folder),
    path("folders/<int:folder_id>/delete/", lists.delete_folder),
    path("turns/<uuid:turn_id>/earlier/", turns.earlier, name="earlier_turns"),
    path("turns/<uuid:turn_id>/later/", turns.later, name="later_turns"),
    path("turns/<uuid:turn_id>/text/", turns.text),
    path("turns/<uuid:turn_id>/feedback/", turns.feedback),
    path("attachments/", attachments.upload, name="upload"),
    path("attachments/<uuid:attachment_id>/", attachments.attachment, name="attachment"),
]
