"""Who hears what through the channel layer."""

from uuid import UUID

from channels.layers import get_channel_layer

from chatapp.runs.protocol import Frame

NODES = "nodes"


def of_user(user_id: int) -> str:
    """Every socket of one user. No socket joins a group without its user's id, so no event can reach anyone else."""
    return f"user.{user_id}"


def of_conversation(user_id: int, conversation_id: UUID) -> str:
    return f"{of_user(user_id)}.{conversation_id.hex}"


async def publish(user_id: int, conversation_id: UUID, event: Frame) -> None:
    """To the pages that follow a conversation."""
    group = of_conversation(user_id, conversation_id)
    await get_channel_layer().group_send(group, {"type": "event", "group": group, "frame": event.to_json()})


async def tell(user_id: int, news: Frame, but_followers_of: UUID | None = None) -> None:
    excepted = of_conversation(user_id, but_followers_of) if but_followers_of else None
    await get_channel_layer().group_send(of_user(user_id), {"type": "news", "but": excepted, "frame": news.to_json()})


async def request_stop(run_id: int) -> None:
    await get_channel_layer().group_send(NODES, {"type": "stop", "run": run_id})


async def request_recheck(user_id: int) -> None:
    await get_channel_layer().group_send(of_user(user_id), {"type": "recheck"})
