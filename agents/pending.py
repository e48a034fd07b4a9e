"""A reply that is still being written."""

import asyncio
from collections.abc import Coroutine, Generator
from typing import Any

from agents.messages import Message


class Pending:
    """It has its id and name at once. Awaiting it gives the message with that id, or raises what ended the run."""

    def __init__(self, empty: Message, run: Coroutine[Any, Any, Message]) -> None:
        self.id, self.name = empty.id, empty.name
        self._task = asyncio.create_task(run)

    def __await__(self) -> Generator[Any, None, Message]:
        return self._task.__await__()

    def stop(self) -> None:
        self._task.cancel()
