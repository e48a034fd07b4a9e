"""Who hears what through the channel layer."""

from uuid import UUID

from channels.layers import get_channel_layer

from chatapp.runs.protocol import Frame

NODES = "nodes"


def of_user(user_id: int) -> str:
    """Every socket of one user. There is no wider group, so no event can reach anyone else."""
    return f"user.{user_id}"


async def publish(user_id: int, conversation_id: UUID, event: Frame, to_others: Frame | None = None) -> None:
    """Send an event to the pages that follow its conversation, and perhaps other news to the user's other pages."""
    frames = {"frame": event.to_json(), "to_others": to_others and to_others.to_json()}
    message = {"type": "conversation.event", "conversation": conversation_id.hex, **frames}
    await get_channel_layer().group_send(of_user(user_id), message)


async def tell(user_id: int, news: Frame) -> None:
    await get_channel_layer().group_send(of_user(user_id), {"type": "news", "frame": news.to_json()})


async def request_stop(run_id: int) -> None:
    await get_channel_layer().group_send(NODES, {"type": "stop", "run": run_id})


async def request_recheck(user_id: int) -> None:
    await get_channel_layer().group_send(of_user(user_id), {"type": "recheck"})
