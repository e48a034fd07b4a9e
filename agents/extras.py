"""Packages that are slow to import, and that only some installations have."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

from agents.errors import BackendError, Cause

_loaded: set[str] = set()
# Where two threads enter one package at once, Python lets one of them go on with a module that is half there.
_importer = ThreadPoolExecutor(1, "import")


async def import_aside(module: str) -> None:
    if module not in _loaded:
        await asyncio.get_running_loop().run_in_executor(_importer, import_module, module)
        _loaded.add(module)


async def load(extra: str, module: str) -> None:
    """Import a module that needs this extra, off the event loop, or say how to install it."""
    try:
        await import_aside(module)
    except ModuleNotFoundError as error:
        raise missing(extra) from error


def missing(extra: str) -> BackendError:
    target = "run-semantic-kernel" if extra == "semantic-kernel" else "run"
    advice = f"In Parley's checkout, start it with `make {target}`, or install it with `pip install '.[{extra}]'`."
    return BackendError(Cause.SETUP, f"This needs the `{extra}` extra. {advice}")
