"""Packages that only some installations have, and that are slow to import."""

import asyncio
from importlib import import_module

from agents.errors import BackendError, Cause

_loaded: set[str] = set()


async def load(extra: str, module: str) -> None:
    """Import a module that needs this extra, off the event loop, or say how to install it."""
    if module not in _loaded:
        try:
            await asyncio.to_thread(import_module, module)
        except ModuleNotFoundError as error:
            raise missing(extra) from error
        _loaded.add(module)


def missing(extra: str) -> BackendError:
    advice = f"In Parley's checkout, run `pip install '.[{extra}]'`, and restart the server."
    return BackendError(Cause.SETUP, f"This needs the `{extra}` extra. {advice}")
