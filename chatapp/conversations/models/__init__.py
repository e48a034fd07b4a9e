from chatapp.conversations.models.attachments import Attachment
from chatapp.conversations.models.conversations import Conversation, Folder, Place
from chatapp.conversations.models.discarded import DiscardedFile, discard, remove_discarded
from chatapp.conversations.models.remote import Grant, RemoteLink
from chatapp.conversations.models.stored import StoredFile
from chatapp.conversations.models.turns import Feedback, SearchEntry, Status, Turn

__all__ = [
    "Attachment",
    "Conversation",
    "DiscardedFile",
    "Feedback",
    "Folder",
    "Grant",
    "Place",
    "RemoteLink",
    "SearchEntry",
    "Status",
    "StoredFile",
    "Turn",
    "discard",
    "remove_discarded",
]
