"""The CLI's process: one for each backend, for as long as it is in use."""

import asyncio
import logging
import os
import shutil
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from copilot import CopilotClient, RuntimeConnection

from agents.connectors.failures import excerpt
from agents.errors import BackendError, Cause, RunError
from agents.remote.github_copilot import home
from agents.resources import held

if TYPE_CHECKING:
    from agents.remote.github_copilot import GitHubCopilot

START_SECONDS = 60
IDLE_SECONDS = 600
PING_SECONDS = 10
STOP_SECONDS = 2
_INHERITED = ("PATH", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS")  # Where Node.js is, and whom to trust.

# It logs a traceback for each error that it then raises.
logging.getLogger("copilot").setLevel(logging.CRITICAL)


@asynccontextmanager
async def running(settings: GitHubCopilot) -> AsyncIterator[CopilotClient]:
    process = held(settings, partial(started, settings))
    async with process.borrowed(IDLE_SECONDS) as client:
        if not await answers(client):
            process.close()
    async with held(settings, partial(started, settings)).borrowed(IDLE_SECONDS) as client:
        yield client


async def answers(client: CopilotClient) -> bool:
    try:
        await asyncio.wait_for(client.ping(), PING_SECONDS)
    except Exception:
        return False
    return True


@contextmanager
def explained() -> Iterator[None]:
    """The SDK's errors have no common class, and most are private."""
    try:
        yield
    except RunError:
        raise
    except Exception as error:
        cause = Cause.AUTH if "authenticat" in str(error).lower() else Cause.UNAVAILABLE
        raise BackendError(cause, excerpt(str(error) or type(error).__name__)) from error


@asynccontextmanager
async def started(settings: GitHubCopilot) -> AsyncIterator[CopilotClient]:
    client = await asyncio.to_thread(_client, settings)
    try:
        with explained():
            await asyncio.wait_for(client.start(), START_SECONDS)
        yield client
    finally:
        with suppress(Exception):  # Killing would end only npm's launcher.
            await asyncio.wait_for(client.stop(), STOP_SECONDS)
        await client.force_stop()


def _client(settings: GitHubCopilot) -> CopilotClient:
    if not (path := shutil.which(settings.command)):
        advice = "Install it with `npm install -g @github/copilot`, or give its path as `command` in a file."
        raise BackendError(Cause.SETUP, f"The Copilot CLI, {settings.command}, was not found. {advice}")
    (folder := home()).mkdir(exist_ok=True)
    env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    env |= {"HOME": str(folder), "COPILOT_AUTO_UPDATE": "false"}
    if settings.base_url:  # Offline, it insists on a server and a model, though each session names its own.
        env |= {"COPILOT_OFFLINE": "true", "COPILOT_PROVIDER_BASE_URL": settings.base_url, "COPILOT_MODEL": "none"}
    if settings.proxy:
        env |= {"HTTP_PROXY": settings.proxy, "HTTPS_PROXY": settings.proxy}
    return CopilotClient(
        connection=RuntimeConnection.for_stdio(path=str(Path(path).absolute())),
        mode="empty",  # No memory, search or skills that would reach from one session into another.
        base_directory=str(folder),
        working_directory=str(folder),
        env=env,
        github_token=settings.token or None,
        use_logged_in_user=False,
        log_level="none",
    )
