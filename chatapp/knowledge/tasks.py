"""Indexing in the background."""

import asyncio
import time

from django.tasks import task
from django_tasks_db.models import DBTaskResult

from chatapp.knowledge.models import Document

TURN_SECONDS = 30


def index_soon() -> None:
    if not DBTaskResult.objects.ready().filter(task_path=index_documents.module_path).exists():
        index_documents.enqueue()


@task()
def index_documents() -> None:
    """It takes turns with other tasks, such as someone's import."""
    from chatapp.knowledge.indexing import index_next

    async def take_turn() -> None:
        end = time.monotonic() + TURN_SECONDS
        while time.monotonic() < end and await index_next(Document.objects.all()):
            pass

    asyncio.run(take_turn())
    if Document.objects.due().exists():
        index_soon()
