"""Stores one imported conversation, or what is new of it, in short transactions. Storing it again adds nothing."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from uuid import UUID, uuid5

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from agents import File, Message, Part, Text, calls
from chatapp.catalog.models import Agent
from chatapp.conversations import branches, listing
from chatapp.conversations.models import Attachment, Conversation, Feedback, Folder, Place, Turn
from chatapp.conversations.models.attachments import MISSING
from chatapp.conversations.models.conversations import TITLE_LENGTH
from chatapp.conversations.search import index
from chatapp.transfer.bundle import Bundle
from chatapp.transfer.chats import Chat, Node
from chatapp.transfer.files import Files
from chatapp.transfer.formats import parley
from chatapp.transfer.limits import printable

SLICE_TURNS, SLICE_CHARACTERS, SLICE_FILES = 100, 300_000, 10


class Storing:
    def __init__(self, owner: User, chat: Chat, bundle: Bundle) -> None:
        self._owner, self._chat, self._bundle = owner, chat, bundle
        self._is_ours = chat.product == parley.PRODUCT
        self.conversation = self._existing() or self._new()
        self.is_new = self.conversation._state.adding
        self._files = Files(bundle, self.conversation, self._id_for, self._is_ours)
        self._ids = {node.id: self._id_for(node.id) for node in chat.turns}
        stored = () if self.is_new else self.conversation.turns.values_list("message", flat=True)
        self._stored = {message.id: message.text for message in stored}
        self._is_carried_on = bool(self._stored.keys() - set(self._ids.values()))
        # Someone may have imported the JSON alone at first, and now the whole export.
        self._lacking = {m.id for m in stored if any(isinstance(p, File) and p.url == MISSING for p in m.parts)}
        self.problems = self._files.problems

    def run(self) -> bool:
        """Whether anything was added."""
        has_added = False
        try:
            for turns in self._slices():
                self._commit(turns)
                has_added = True
        finally:
            Attachment.objects.unsent().filter(pk__in=self._files.unlinked).delete()
        return has_added

    def _existing(self) -> Conversation | None:
        same = Q(origin=self._origin) | Q(pk=self._chat.id) if self._is_ours else Q(origin=self._origin)
        return next((found for found in Conversation.objects.filter(same) if found.owner_id == self._owner.pk), None)

    def _new(self) -> Conversation:
        chat, owner = self._chat, self._owner
        first_words = next((part.text for node in chat.turns for part in node.parts if isinstance(part, Text)), "")
        title = (
            Conversation.title_from(chat.title, TITLE_LENGTH)
            if chat.title.strip()
            else Conversation.title_from(first_words)
        )
        active_at = chat.active_at or max(filter(None, (node.time for node in chat.turns)), default=timezone.now())
        new = Conversation(owner=owner, title=title, active_at=active_at, place=chat.place, origin=self._origin)
        if chat.place == Place.PINNED and owner.conversations.filter(place=chat.place).count() >= listing.MAX_PINNED:
            new.place = Place.LISTED
            chat.losses[_("Pins beyond the limit")] += 1
        if self._is_ours:
            new.agent = Agent.objects.filter(slug=printable(chat.agent)).first()
            new.folder = folder_named(owner, chat.folder)
            chat.losses[_("Places in folders beyond the limit")] += bool(chat.folder and not new.folder)
            if not Conversation.stored.filter(pk=chat.id).exists():
                new.pk, new.origin = UUID(chat.id), printable(chat.origin)[:200]
        return new

    @property
    def _origin(self) -> str:
        chat = self._chat
        # Without an id, a conversation is known by how it begins.
        known_as = chat.id or repr((chat.title, chat.turns[0].id, chat.turns[0].time, chat.turns[0].parts))
        return f"{chat.product}:{sha256(known_as.encode()).hexdigest()[:32]}"

    def _id_for(self, source_id: str) -> UUID:
        """Parley's own ids stay where they are free. Others follow from the conversation's, which nobody can guess."""
        if self._is_ours and str(self.conversation.pk) == self._chat.id:
            with suppress(ValueError):
                return UUID(source_id)
        return uuid5(self.conversation.pk, source_id)

    def _slices(self) -> Iterator[list[tuple[Turn, Node]]]:
        depths: dict[str | None, int] = {None: -1}
        siblings: Counter[str | None] = Counter()
        batch: list[tuple[Turn, Node]] = []
        characters = 0
        for node in self._chat.turns:
            depths[node.id], position = depths[node.parent] + 1, siblings[node.parent]
            siblings[node.parent] += 1
            if (parts := self._parts_to_store(pk := self._ids[node.id], node)) is None:
                continue
            message = Message(node.name, parts, node.role, pk, node.time or self.conversation.active_at, node.metadata)
            parent_id = self._ids[node.parent] if node.parent else None
            turn = Turn(pk, conversation_id=self.conversation.pk, parent_id=parent_id, depth=depths[node.id])
            turn.position, turn.message, turn.status = position, calls.close(message), node.status
            batch.append((turn, node))
            characters += len(message.text)
            if len(batch) >= SLICE_TURNS or characters >= SLICE_CHARACTERS or len(self._files.unlinked) >= SLICE_FILES:
                yield batch
                batch, characters = [], 0
        if batch:
            yield batch

    def _parts_to_store(self, pk: UUID, node: Node) -> tuple[Part, ...] | None:
        """A turn that is here already is stored again only if it gains words or files, and loses none."""
        if pk not in self._stored:
            return tuple(self._files.resolve(node.parts))
        text, files_before = Message("", tuple(node.parts)).text, len(self._files.unlinked)
        if not text.startswith(self._stored[pk]):
            self.problems.append(_("A message has changed since it was imported, and is left as it was."))
        elif text != self._stored[pk] or pk in self._lacking:
            parts = tuple(self._files.resolve(node.parts))
            if text != self._stored[pk] or len(self._files.unlinked) > files_before:
                return parts
        return None

    def _commit(self, batch: list[tuple[Turn, Node]]) -> None:
        self._bundle.heartbeat()
        new = [(turn, node) for turn, node in batch if turn.pk not in self._stored]
        grown = [turn for turn, _node in batch if turn.pk in self._stored]
        entries = index.entries(self._owner.pk, [turn for turn, _node in batch])
        began = time.monotonic()
        with transaction.atomic():
            if self.conversation._state.adding:
                self.conversation.save(force_insert=True)
            Attachment.objects.filter(pk__in=self._files.unlinked).update(conversation=self.conversation)
            if Attachment.objects.filter(pk__in=self._files.unlinked, width=0).exists():
                Conversation.stored.filter(pk=self.conversation.pk).update(has_files=True)
            Turn.objects.bulk_create(turn for turn, _node in new)
            if grown:
                for turn in grown:
                    Turn.objects.filter(pk=turn.pk).update(message=turn.message, status=turn.status)
                index.remove(grown)
            index.add(entries)
            Feedback.objects.bulk_create(_feedback(turn, node.feedback) for turn, node in new if node.feedback)
            self._stored |= dict.fromkeys((turn.pk for turn, _node in new), "")
            self._show(new[-1][0] if new else None)
        self._files.unlinked.clear()
        # SQLite's lock is not fair: those who wait for it only look now and then, so it has to be free for a while.
        time.sleep(min(time.monotonic() - began, 0.1) / 2)

    def _show(self, last: Turn | None) -> None:
        """Show the export's branch, or what there is so far, unless the conversation has been carried on here."""
        row = Conversation.stored.filter(pk=self.conversation.pk)
        leaf_id, seq, active_at = row.select_for_update().values_list("leaf", "seq", "active_at").get()
        if leaf_id and row.filter(run__isnull=False).exists():
            return
        if last and not self._is_carried_on and (not leaf_id or leaf_id in self._stored):
            shown = self._ids[self._chat.leaf or ""]
            leaf_id = shown if shown in self._stored else last.pk
            active_at = max(active_at, self._chat.active_at or last.message.time)
        if not self.is_new:
            leaf_id = branches.end_of(Turn.objects.get(pk=leaf_id))
        row.update(leaf=leaf_id, seq=seq + 1, active_at=active_at)


def folder_named(owner: User, name: str) -> Folder | None:
    name = printable(name)[:100]
    return listing.folder_named(owner, name) if name.strip() else None


def _feedback(turn: Turn, given: dict[str, str]) -> Feedback:
    comment = given["comment"].replace("\0", "")[:4000]
    return Feedback(turn=turn, agent=printable(turn.message.name)[:100], rating=given["rating"], comment=comment)
