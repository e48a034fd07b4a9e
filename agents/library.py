"""Where the `knowledge` provider finds passages."""

from collections.abc import AsyncGenerator
from typing import TYPE_CHECKING

from agents.errors import BackendError, Cause
from agents.parts import Update

if TYPE_CHECKING:
    from agents.pipeline import Request


class Library:
    """Parley's server gives each run one that holds its collections. A program of your own can subclass this."""

    def search(self, request: Request, collection: str, query: str, count: int) -> AsyncGenerator[Update]:
        """Up to `count` passages that the request's user may read, as `Citation`, best first, among other updates."""
        raise BackendError(Cause.SETUP, "The knowledge provider needs a run that is given a `library`.")


LIBRARY = Library()
