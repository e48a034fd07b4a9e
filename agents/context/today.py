from datetime import datetime
from typing import Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from msgspec import Meta

from agents.components import Provider
from agents.pipeline import Request
from agents.registry import providers


@providers.register("today")
class Today(Provider, frozen=True):
    """Tells the model today's date, which it cannot know by itself."""

    time_zone: Annotated[str, Meta(description="Whose day it is, such as Europe/Paris.")] = "UTC"

    def __post_init__(self) -> None:
        try:
            ZoneInfo(self.time_zone)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(f"time_zone {self.time_zone!r} is not a name such as Europe/Paris.") from None

    async def provide(self, request: Request) -> Request:
        return request.instruct(f"Today is {datetime.now(ZoneInfo(self.time_zone)):%A, %Y-%m-%d}.")
