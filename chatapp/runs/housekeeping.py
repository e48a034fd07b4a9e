"""What a serving process tidies, in slices between which live replies can commit."""

import asyncio
import logging
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from django.contrib.sessions.backends.db import SessionStore
from django.db.models import Q
from django.utils import timezone
from django_tasks_db.models import DBTaskResult

from chatapp import database
from chatapp.conversations import erasure
from chatapp.conversations.models import Attachment, Conversation, remove_discarded
from chatapp.conversations.search import index
from chatapp.knowledge import shelves
from chatapp.knowledge.models import Document
from chatapp.knowledge.tasks import index_soon
from chatapp.personal import closing
from chatapp.runs import groups, node, retention
from chatapp.runs.protocol import Relisted
from chatapp.transfer import tasks
from chatapp.transfer.models import Import
from chatapp.usage.models import Hold

REST_AFTER_SCRUB = 30
"""A scrub rewrites the whole search index, so the next waits this many times as long as that took."""

logger = logging.getLogger(__name__)


async def erase_expired() -> None:
    if await database.read(Conversation.stored.filter(expires_at__lte=timezone.now()).exists):
        await _in_slices(erasure.erase_some)
    if await database.read(closing.emptied().exists):
        await database.write(closing.emptied().delete)


async def remove_files() -> None:
    try:
        await database.with_files(remove_discarded)
    except OSError as error:
        logger.warning("A deleted file is still in storage, and will be tried again: %s", error)
        await asyncio.sleep(10)


async def scrub() -> None:
    if erasure.unscrubbed.is_set():
        erasure.unscrubbed.clear()
        await database.write(lambda: index.compact_some(anew=True))
        worked = await _in_slices(index.compact_some)
        for _ in range(3):  # A request that is reading will soon be done. A backup is left to the next sweep.
            if await database.write(erasure.scrub_log):
                break
            await asyncio.sleep(2)
        await asyncio.sleep(min(worked * REST_AFTER_SCRUB, 3000))


async def sweep() -> None:
    await database.write(Attachment.objects.abandoned().delete)
    await database.write(Import.objects.abandoned().delete)
    await database.write(DBTaskResult.objects.finished().delete)
    await database.write(SessionStore.clear_expired)
    await database.write(Hold.objects.filter(expires_at__lt=timezone.now()).delete)
    shelves.forget_idle()
    erasure.unscrubbed.set()  # Another process may have deleted something, or a backup have been in the way.


async def apply_retention() -> None:
    await _in_slices(retention.drop_some)


async def run_tasks() -> None:
    """The worker is a process that lives while there is work. In a thread, an import would contend for the GIL."""
    if await database.read(Document.objects.due().exists):
        await database.write(index_soon)
    if await database.read(DBTaskResult.objects.ready().exists) and not node.draining.is_set():
        # It starts in this folder, since paths in the environment may be relative, but imports nothing from here.
        command, root = [sys.executable, "-P", "-m", "chatapp.worker"], str(Path(__file__).parents[2])
        env = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, [root, os.environ.get("PYTHONPATH")]))}
        worker = await asyncio.to_thread(subprocess.Popen, command, env=env, stdin=subprocess.PIPE)
        with worker:
            while worker.poll() is None:  # noqa: ASYNC110  A thread that waited would hold up the server's exit.
                await asyncio.sleep(0.2)
        if worker.returncode:
            await asyncio.sleep(30)


class ImportWatch:
    """Imports run in other processes, which cannot reach this one's sockets."""

    def __init__(self) -> None:
        self._since = timezone.now()

    async def look(self) -> None:
        since, self._since = self._since, timezone.now()
        heard = Import.objects.filter(Q(added__gt=0) | Q(extended__gt=0), heard_at__gte=since).values_list(
            "owner", flat=True
        )
        for owner_id in await database.read(lambda: set(heard)):
            await groups.tell(owner_id, Relisted())
        if await database.read(Import.objects.stalled().exists):
            await database.write(tasks.revive_stalled)


async def _in_slices(step: Callable[[], bool]) -> float:
    """Repeat a step while it has more to do, leaving the writer free half of the time. The seconds that it worked."""
    worked, has_more = 0.0, True
    while has_more:
        began = time.monotonic()
        has_more = await database.write(step)
        worked += (took := time.monotonic() - began)
        await asyncio.sleep(took)
    return worked
