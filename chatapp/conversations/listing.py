from typing import Any

from django.contrib.auth.models import User

PAGE_SIZE = 50


def conversation_list(user: User, offset: int = 0) -> dict[str, Any]:
    """The context of `chat/conversations.html`: a page of this user's conversations, the latest first."""
    found = list(
        user.conversations.order_by("-active_at").only("owner", "title", "agent")[offset : offset + PAGE_SIZE + 1]
    )
    return {"conversations": found[:PAGE_SIZE], "next_offset": offset + PAGE_SIZE if found[PAGE_SIZE:] else None}
