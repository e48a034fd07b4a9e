"""The sidebar's lists: pinned, recent, archived, and one for each folder."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.urls import reverse

from chatapp.conversations.models import Conversation, Folder, Place
from chatapp.conversations.models.conversations import rearranged

PAGE_SIZE = 40
MAX_PINNED = 100
MAX_FOLDERS = 200

Row = tuple[UUID, str, datetime, str, int | None]
"""These columns are all that a row shows. Building models for a page of them would cost more than the query."""
COLUMNS = ("id", "title", "active_at", "place", "folder_id")


def row_of(conversation: Conversation) -> Row:
    return conversation.pk, conversation.title, conversation.active_at, conversation.place, conversation.folder_id


def sidebar(user: User, size: int = PAGE_SIZE) -> dict[str, Any]:
    """The context of `chat/lists.html`. Folders and the archive are read when they are opened."""
    return {
        "pinned": _rows(user.conversations.filter(place=Place.PINNED)),
        "folders": sorted(user.folders.values("pk", "name"), key=lambda folder: folder["name"].casefold()),
        **page(user, "recent", size=size),
    }


def page(user: User, name: str, after: tuple[datetime, UUID] | None = None, size: int = PAGE_SIZE) -> dict[str, Any]:
    """The context of `chat/rows.html`: part of a list, the latest first. A folder's list is named by its id."""
    if name == Place.ARCHIVED:
        found = user.conversations.filter(place=Place.ARCHIVED)
    else:
        found = user.conversations.filter(place=Place.LISTED, folder=None if name == "recent" else int(name))
    if after:
        found = found.filter(Q(active_at__lt=after[0]) | Q(pk__lt=after[1]), active_at__lte=after[0])
    rows = list(_rows(found, size + 1))
    if len(rows) <= size:
        return {"rows": rows, "more": None}
    pk, _, active_at, *_ = rows[size - 1]
    return {"rows": rows[:size], "more": reverse("list", args=[name], query={"at": active_at, "id": pk})}


def folder_named(user: User, name: str) -> Folder | None:
    """It is made if need be. None if the user has too many."""
    if user.folders.count() >= MAX_FOLDERS:
        return user.folders.filter(name=name).first()
    folder, is_new = user.folders.get_or_create(name=name)
    if is_new:
        rearranged.send(Folder, owner_id=user.pk)
    return folder


def _rows(conversations: QuerySet[Conversation], limit: int | None = None) -> Iterable[Row]:
    return conversations.order_by("-active_at", "-id").values_list(*COLUMNS)[:limit]
