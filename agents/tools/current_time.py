from datetime import datetime
from typing import Annotated

from msgspec import Meta

from agents.pipeline import Request
from agents.registry import tools
from agents.tool import ToolError
from agents.user import zone_named


@tools.register("current_time")
def current_time(
    request: Request,
    time_zone: Annotated[str | None, Meta(description="Such as Asia/Tokyo. Leave it out for the user's own.")] = None,
) -> str:
    """The date and the time now, in the user's time zone or another."""
    if not (zone := zone_named(time_zone) if time_zone else request.user.time_zone):
        raise ToolError(f"{time_zone!r} is not the name of a time zone, as Asia/Tokyo is.")
    now = datetime.now(zone)
    return f"{now:%A}, {now.isoformat(' ', 'seconds')} ({now.tzinfo})"
