"""Imports of uploaded files, in the background."""

import logging

from django.db import transaction
from django.db.models import F
from django.tasks import task
from django.utils import timezone
from django.utils.translation import gettext as _

from chatapp.transfer import upload
from chatapp.transfer.models import Import, State

MAX_ATTEMPTS = 3

logger = logging.getLogger(__name__)


@transaction.atomic
def begin(job: Import) -> None:
    if Import.objects.filter(pk=job.pk, state=job.state).update(state=State.WAITING, heard_at=timezone.now()):
        run_import.enqueue(str(job.pk))


@task()
def run_import(job_id: str) -> None:
    from chatapp.transfer.importing import CancelledError, Importing  # The server itself has no use for the readers.

    row = Import.objects.filter(pk=job_id)
    if not row.filter(state=State.WAITING).update(
        state=State.RUNNING, attempts=F("attempts") + 1, heard_at=timezone.now()
    ):
        return
    job = row.get()
    try:
        Importing(job).run(list(upload.files(job)))
    except CancelledError:
        return
    except Exception:
        logger.exception("An import failed.")
        row.update(state=State.FAILED, failure=_("Something went wrong in Parley. The error is in the server’s log."))
    job.slices.all().delete()


def revive_stalled() -> None:
    """Its process is gone. An upload is taken up again, unless it may be what ends the process."""
    for job in Import.objects.stalled():
        if job.attempts < MAX_ATTEMPTS and job.slices.exists():
            begin(job)
        else:
            failure = _("The import was interrupted. Import the same file again to get the rest.")
            Import.objects.stalled().filter(pk=job.pk).update(state=State.FAILED, failure=failure)
            job.slices.all().delete()
