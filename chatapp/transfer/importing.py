"""One import, from its files to its report. What cannot be read is noted, and never stops the rest."""

import re
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.db import DataError, IntegrityError
from django.utils import timezone
from django.utils.translation import gettext as _

from chatapp.conversations.models import Conversation
from chatapp.transfer import formats, preferences, stream
from chatapp.transfer.bundle import Bundle, Member
from chatapp.transfer.chats import Chat
from chatapp.transfer.limits import UnreadableError, printable
from chatapp.transfer.models import Import, Note, State
from chatapp.transfer.storing import Storing

MAX_NOTES = 20_000
MAX_STRAYS = 20  # A file that begins with more entries of other kinds is taken to be about something else.
_FILE_NAMES = "conversation_asset_file_names.json"
_MUST_HOLD_CONVERSATIONS = re.compile(r"conversations|chat-export", re.IGNORECASE)
_INDEXES = (_FILE_NAMES, "export_manifest.json")


class CancelledError(Exception):
    """Its row has been deleted, its owner shut out, or another process has taken it over."""


class Importing:
    def __init__(self, job: Import, on_progress: Callable[[], None] = lambda: None) -> None:
        self._job, self._on_progress = job, on_progress
        self._bundle = Bundle(self._heartbeat)
        self._losses: Counter[str] = Counter()
        self._errors: list[str] = []
        self._found = self._notes = self._bytes_done = 0
        self._saved_at = 0.0

    def run(self, source: Path | list[Member]) -> None:
        """Leaves the job done or failed. After a crash it can be run again, and adds only what is missing."""
        job = self._job
        job.notes.filter(conversation=None).delete()
        job.known, earlier = 0, job.added + job.extended
        try:
            with self._bundle:
                self._bundle.add(source)
                self._errors += self._bundle.errors
                self._read_all()
        except UnreadableError as error:
            self._errors.append(str(error))
        if not self._found and not self._errors:
            message = _("%(name)s holds no conversations from ChatGPT, Claude, Open WebUI, LibreChat or Parley.")
            self._errors.append(message % {"name": job.name})
        for kind, count in self._losses.most_common():
            if count:
                self._note(_("Not kept: %(kind)s (%(count)d).") % {"kind": kind, "count": count})
        job.known, job.percent = max(job.known - earlier, 0), 100
        job.state, job.failure = State.FAILED if self._errors else State.DONE, printable(" ".join(self._errors[:10]))
        self._save()

    def _read_all(self) -> None:
        documents, others = self._bundle.documents, []
        total = sum(member.size for member in documents) or 1
        for member in sorted(documents, key=lambda member: member.name != _FILE_NAMES):
            is_expected = len(documents) == 1 or bool(_MUST_HOLD_CONVERSATIONS.match(member.name))
            before = self._found
            try:
                is_used = self._read(member, total, is_expected)
            except UnreadableError as error:
                is_used = True
                if is_expected or self._found > before:
                    self._errors.append(str(error))
                else:
                    self._note(str(error))
            self._bytes_done += member.size
            if not is_used and member.name not in _INDEXES:
                others.append(member.name)
        if others and self._found:
            self._note(
                _("Not imported, since they hold no conversations: %(names)s.") % {"names": ", ".join(others[:50])}
            )

    def _read(self, member: Member, total: int, is_expected: bool) -> bool:
        def on_read(position: int) -> None:
            self._job.percent = min((self._bytes_done + position) * 100 // total, 99)
            self._heartbeat()

        is_used, strays = False, 0
        with member.open() as file:
            for value in stream.values(member.name, file, on_read):
                if read := formats.reader_of(value):
                    self._take(read, value)
                elif preferences.recognises(value):
                    self._found += 1
                    for problem in preferences.restore(self._job.owner, value):
                        self._note(problem)
                elif member.name == _FILE_NAMES and isinstance(value, dict):
                    self._bundle.names |= {name: given for name, given in value.items() if isinstance(given, str)}
                    continue
                elif is_used or is_expected or strays < MAX_STRAYS:
                    strays += 1
                    continue
                else:
                    break
                is_used = True
        if is_used and strays:
            self._losses[_("Entries that are not conversations")] += strays
        return is_used

    def _take(self, read: Callable[[dict[str, Any]], Chat], value: dict[str, Any]) -> None:
        self._found += 1
        try:
            chat = read(value)
        except (UnreadableError, ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
            self._skip(value, error)
            return
        if not chat.turns:
            self._losses[_("Conversations without a message")] += 1
            return
        try:
            has_added = (storing := Storing(self._job.owner, chat, self._bundle)).run()
        except (ValueError, OverflowError, DataError) as error:
            self._skip(value, error)
            return
        except IntegrityError, Conversation.DoesNotExist:
            self._skip(value, _("Its messages are in another conversation, or it changed at the same moment."))
            return
        self._losses += chat.losses
        self._job.added += storing.is_new
        self._job.extended += has_added and not storing.is_new
        self._job.known += not has_added
        for problem in dict.fromkeys(storing.problems):
            self._note(problem, storing.conversation)

    def _skip(self, value: dict[str, Any], cause: object) -> None:
        title = str(value.get("title") or value.get("name") or _("Untitled"))[:200]
        self._note(_("“%(title)s” could not be read: %(cause)s") % {"title": title, "cause": str(cause)[:300]})

    def _note(self, text: str, conversation: Conversation | None = None) -> None:
        self._notes += 1
        if self._notes == MAX_NOTES:
            text, conversation = _("There was more than a report can list."), None
        if self._notes <= MAX_NOTES:
            try:
                Note.objects.create(job=self._job, conversation=conversation, text=printable(text))
            except IntegrityError:  # The conversation has been deleted, or else the job, which this will show.
                self._save()

    def _heartbeat(self) -> None:
        if time.monotonic() - self._saved_at > 0.5:
            self._save()

    def _save(self) -> None:
        job, self._saved_at = self._job, time.monotonic()
        values = {name: getattr(job, name) for name in ("state", "percent", "added", "extended", "known", "failure")}
        held = Import.objects.filter(pk=job.pk, attempts=job.attempts).exclude(owner__profile__is_closing=True)
        if not held.update(**values, heard_at=timezone.now()):
            raise CancelledError
        self._on_progress()
