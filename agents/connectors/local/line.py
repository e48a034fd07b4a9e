"""Waiting one's turn. Unlike a semaphore, a line serves in order and can say how long it is."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Line:
    def __init__(self, places: int) -> None:
        self._places = places
        self._tickets: list[object] = []
        self._moved = threading.Condition()

    @contextmanager
    def join(self) -> Iterator[object]:
        """A ticket for `wait`. Leaving the block gives up the place, whether it was reached or not."""
        ticket = object()
        with self._moved:
            self._tickets.append(ticket)
        try:
            yield ticket
        finally:
            with self._moved:
                self._tickets.remove(ticket)
                self._moved.notify_all()

    def wait(self, ticket: object, timeout: float | None = None) -> int:
        """0 once the ticket is served, or its number among those who wait when the time is up."""
        with self._moved:
            self._moved.wait_for(lambda: self._tickets.index(ticket) < self._places, timeout)
            return max(0, self._tickets.index(ticket) - self._places + 1)
