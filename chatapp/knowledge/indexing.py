"""From a document's file to its batches. All state is in the rows, so any process can take up what another left."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from uuid import uuid4

from django.db import transaction
from django.db.models import Sum
from django.utils import timezone
from django.utils.translation import gettext as _

from agents import Request, RunError, telemetry
from chatapp import database, documents
from chatapp.catalog.configured import SettingError
from chatapp.decoding import UnreadableError
from chatapp.documents import Passage
from chatapp.knowledge import vectors
from chatapp.knowledge.models import LEASE, Batch, Document, DocumentQuerySet, State
from chatapp.usage.meter import Meter
from chatapp.usage.rules import Rules

MAX_PASSAGES = 250_000
"""In one collection. With `MAX_NUMBERS`, this bounds the memory and the time of a search."""
MAX_NUMBERS = 160_000_000
MAX_ATTEMPTS = 5

logger = logging.getLogger(__name__)


class LostError(Exception):
    """The document has been deleted, replaced, or claimed by another."""


class GivenUpError(Exception):
    """Its message follows the document's name."""


async def index_next(among: DocumentQuerySet) -> Document | None:
    """Index one of these that is due, and return it."""
    if document := await database.write(_claim, among):
        await Indexing(document, await database.read(lambda: Meter(Rules(), "indexing"))).run()
    return document


@transaction.atomic
def _claim(among: DocumentQuerySet) -> Document | None:
    due = among.due().select_for_update(of=["self"], skip_locked=True).select_related("collection__backend")
    if document := due.order_by("heard_at").first():
        document.claim, document.attempts = uuid4(), document.attempts + 1
        Document.objects.filter(pk=document.pk).update(
            state=State.INDEXING, claim=document.claim, heard_at=timezone.now(), attempts=document.attempts
        )
    return document


class Indexing:
    def __init__(self, document: Document, meter: Meter) -> None:
        self._document, self._meter, self._space = document, meter, document.collection.space
        self._row = Document.objects.filter(pk=document.pk, claim=document.claim)
        self._known: dict[str, bytes] = {}
        """Vectors by their texts, from the last version and from a try that was cut short."""
        self._can_embed = bool(self._space)
        self._made: list[int] = []
        self._problems: list[str] = []

    async def run(self) -> None:
        beating = asyncio.create_task(self._beat())
        try:
            await self._index()
        except LostError:
            pass
        except (UnreadableError, GivenUpError) as error:
            await self._fail(f"{self._document.name} {error}")
        except Exception:
            logger.exception("A document could not be indexed.")
            await self._fail(_("Something went wrong in Parley. The error is in the server’s log."))
        finally:
            beating.cancel()

    async def _beat(self) -> None:
        while True:
            await asyncio.sleep(LEASE.total_seconds() / 5)
            await database.write(lambda: self._row.update(heard_at=timezone.now()))

    async def _index(self) -> None:
        document = self._document
        if document.attempts > MAX_ATTEMPTS:
            raise GivenUpError(_("was interrupted again and again. Choose “Index again” to give it another try."))
        reading = await asyncio.to_thread(lambda: documents.read(document.name, document.read()))
        self._problems += [f"{document.name} {reading.caveat}"] if reading.caveat else []
        others = await database.read(self._prepare)
        if (total := others + len(reading.passages)) > MAX_PASSAGES:
            raise GivenUpError(
                _("does not fit: a collection holds up to %(count)d passages.") % {"count": MAX_PASSAGES}
            )
        portions = vectors.portions(reading.passages)
        for number, passages in enumerate(portions, 1):
            made = await self._vectors(passages)
            if len(made[0]) // 2 * total > MAX_NUMBERS:
                most = MAX_NUMBERS // (len(made[0]) // 2)
                raise GivenUpError(
                    _("does not fit: with this model, a collection holds up to %(count)d passages.") % {"count": most}
                )
            packed = Batch.pack(zip(passages, made, strict=True))
            await self._write(partial(self._add, packed), percent=100 * number // len(portions), attempts=1)
        ready = {
            "state": State.READY,
            "passages": len(reading.passages),
            "space": self._space if self._can_embed else "",
        }
        await self._write(self._go_live, problem=" ".join(self._problems), claim=None, **ready)

    def _prepare(self) -> int:
        """Learn the vectors that need not be made again. Returns how many passages the other documents have."""
        document = self._document
        for packed in document.batches.filter(space=self._space).exclude(space="").values_list("packed", flat=True):
            self._known |= {
                passage.in_context(document.name): vector for passage, vector in Batch.unpack(packed) if vector
            }
        others = document.collection.documents.exclude(pk=document.pk)
        return others.aggregate(count=Sum("passages"))["count"] or 0

    async def _vectors(self, passages: Sequence[Passage]) -> list[bytes]:
        """If they cannot be had, the document can still be found by its words."""
        texts = [passage.in_context(self._document.name) for passage in passages]
        if self._can_embed and (new := [text for text in dict.fromkeys(texts) if text not in self._known]):
            request = Request(
                messages=(), model="", agent="", meter=self._meter, telemetry=telemetry.from_environment()
            )
            try:
                made, _used = await vectors.of(request, *self._document.collection.embedder(), new)
                self._known |= zip(new, made, strict=True)
            except (RunError, SettingError) as error:
                self._can_embed = False
                self._problems.append(
                    _("It is found by its words only, since it could not be embedded. %(cause)s") % {"cause": error}
                )
        return [self._known.get(text, b"") for text in texts]

    def _add(self, packed: bytes) -> None:
        document = self._document
        batch = document.batches.create(collection_id=document.collection_id, space=self._space, packed=packed)
        self._made.append(batch.pk)

    def _go_live(self) -> None:
        first = min(self._made, default=None)
        batches = self._document.batches.all()
        (batches.filter(pk__lt=first) if first else batches).delete()
        batches.update(is_live=True)

    async def _fail(self, problem: str) -> None:
        """The old version goes too: an answer from it would be out of date, and nobody would know."""
        self._made = []
        with suppress(LostError):
            await self._write(self._go_live, state=State.FAILED, problem=problem, passages=0, claim=None)

    async def _write(self, step: Callable[[], None], **values: object) -> None:
        """A step that takes effect only under the claim. SQLite's lock is not fair, so it is then left free a while."""

        @transaction.atomic
        def fenced() -> None:
            if not self._row.update(heard_at=timezone.now(), **values):
                raise LostError
            step()

        began = time.monotonic()
        await database.write(fenced)
        await asyncio.sleep(min(time.monotonic() - began, 0.1))
