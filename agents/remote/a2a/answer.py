"""The events of one A2A task as updates."""

import json
from collections.abc import Iterable, Mapping, Sequence
from hashlib import blake2b
from itertools import groupby
from typing import Any

from a2a.types import Artifact, Message, Part, StreamResponse, TaskState, TaskStatus
from google.protobuf.json_format import MessageToDict

from agents.connectors.text import storable
from agents.errors import RunError
from agents.parts import Thought, Update
from agents.remote.speech import Speech, attachment
from agents.translation import translatable as _
from agents.updates import Finish, Notice, Progress

WAITING = (TaskState.TASK_STATE_INPUT_REQUIRED, TaskState.TASK_STATE_AUTH_REQUIRED)
_FAILURES = {
    TaskState.TASK_STATE_FAILED: _("The remote agent's task failed."),
    TaskState.TASK_STATE_REJECTED: _("The remote agent declined the task."),
    TaskState.TASK_STATE_CANCELED: _("The remote agent's task was cancelled."),
}
_ENDS = (TaskState.TASK_STATE_COMPLETED, *WAITING, *_FAILURES)


class Answer:
    """A task that is taken up again, or polled, shows again what it has already said. That is told only once."""

    def __init__(self, context: str, told: Mapping[str, Any]) -> None:
        self.context, self.task = context, ""
        self.has_ended = False
        self._status, self._old_status = TaskStatus(), told.get("status")
        self._artifacts: dict[str, tuple[int, str]] = dict(told.get("artifacts", {}))
        """How many parts of each have been told, and their digest."""
        self._files_told: set[str] = set()
        self._speech = Speech()
        self._thoughts: list[str] = []

    def told(self) -> dict[str, Any]:
        """What has been said, if the task is to go on in another turn."""
        return (
            {"status": _digest([self._status]), "artifacts": self._artifacts} if self._status.state in WAITING else {}
        )

    def read(self, event: StreamResponse) -> list[Update]:
        match event.WhichOneof("payload"):
            case "artifact_update":
                change = event.artifact_update
                self.context, self.task = change.context_id or self.context, change.task_id or self.task
                if change.append:
                    return self._append(change.artifact, change.artifact.parts)
                return self._replace(change.artifact, "\n")
            case "status_update":
                news = event.status_update
                self.context, self.task = news.context_id or self.context, news.task_id or self.task
                return self._read_status(news.status)
            case "task":
                task = event.task
                self.context, self.task = task.context_id or self.context, task.id
                updates = [update for artifact in task.artifacts for update in self._catch_up(artifact)]
                is_known = task.status == self._status or _digest([task.status]) == self._old_status
                return updates if is_known else updates + self._read_status(task.status)
            case "message":
                self.context, self.has_ended = event.message.context_id or self.context, True
                return self._message(event.message)
        return []

    def conclude(self) -> list[Update]:
        state = self._status.state
        if problem := _FAILURES.get(state):
            raise RunError(problem)
        # Some agents give their whole answer as reports of progress.
        updates = [] if self._speech or self._files_told else self._speech.append("", "".join(self._thoughts))
        if state == TaskState.TASK_STATE_AUTH_REQUIRED:
            updates.append(Notice(_("The agent is waiting for you to authorise it. Send a message once you have.")))
        elif state in WAITING:
            updates.append(Notice(_("The agent is waiting for your answer.")))
        return [*updates, Finish()]

    def _read_status(self, status: TaskStatus) -> list[Update]:
        self._status, self.has_ended = status, status.state in _ENDS
        if self.has_ended:
            return self._message(status.message)
        return self._report(storable(_text(status.message.parts))) + self._files("", status.message.parts)

    def _report(self, text: str) -> list[Update]:
        if not text or self._speech:  # A thought would cut the answer in two, perhaps in mid-word.
            return [Progress(text[:200])] if text else []
        is_new_sentence = self._thoughts and _begins_anew(self._thoughts[-1], text)
        self._thoughts.append(f"\n\n{text}" if is_new_sentence else text)
        return [Thought(self._thoughts[-1])]

    def _message(self, message: Message) -> list[Update]:
        if self._speech.has_said(_text(message.parts)):
            return self._files("", message.parts)
        return self._tell(f"message {message.message_id}", "", message.parts, "\n")

    def _catch_up(self, artifact: Artifact) -> list[Update]:
        """Here each piece in which the artifact was written is a part."""
        count, digest = self._artifacts.get(artifact.artifact_id, (0, ""))
        if _digest(artifact.parts[:count]) == digest:
            return self._append(artifact, artifact.parts[count:])
        return self._replace(artifact, "")

    def _append(self, artifact: Artifact, parts: Sequence[Part]) -> list[Update]:
        count, digest = self._artifacts.get(key := artifact.artifact_id, (0, ""))
        self._artifacts[key] = count + len(parts), _digest(parts, digest)
        return self._tell(key, artifact.name, parts, "")

    def _replace(self, artifact: Artifact, between: str) -> list[Update]:
        self._artifacts[key := artifact.artifact_id] = len(artifact.parts), _digest(artifact.parts)
        if not self._speech.said(key):
            return self._tell(key, artifact.name, artifact.parts, between)
        return self._speech.replace(key, _text(artifact.parts, between)) + self._files(artifact.name, artifact.parts)

    def _tell(self, utterance: str, name: str, parts: Iterable[Part], between: str) -> list[Update]:
        updates: list[Update] = []
        for is_file, group in groupby(parts, lambda part: bool(part.raw or part.url)):
            run = list(group)
            updates += self._files(name, run) if is_file else self._speech.append(utterance, _text(run, between))
        return updates

    def _files(self, name: str, parts: Iterable[Part]) -> list[Update]:
        updates: list[Update] = []
        for part in parts:
            if (part.raw or part.url) and (digest := _digest([part])) not in self._files_told:
                self._files_told.add(digest)
                found = attachment(part.filename or name, part.media_type, url=part.url, data=part.raw)
                updates += self._speech.interrupt(found)
        return updates


def _begins_anew(before: str, text: str) -> bool:
    """A report may be a whole sentence, or the next token of one."""
    return text[0].isupper() and not before[-1].isspace() and (before[-1] in ".…!?" or " " in text.strip())


def _text(parts: Iterable[Part], between: str = "\n") -> str:
    return between.join(filter(None, [_as_code(part) if part.HasField("data") else part.text for part in parts]))


def _as_code(part: Part) -> str:
    value = json.loads(json.dumps(MessageToDict(part.data)), parse_float=_number)
    return f"\n```json\n{json.dumps(value, indent=2, ensure_ascii=False, sort_keys=True)}\n```\n"


def _number(text: str) -> float:
    """Protobuf has only floats, and would show every 3 as 3.0."""
    return int(text[:-2]) if text.endswith(".0") else float(text)


def _digest(items: Iterable[Part | TaskStatus], digest: str = "") -> str:
    """It can be carried on from that of the items before."""
    for item in items:
        digest = blake2b(digest.encode() + item.SerializeToString(deterministic=True), digest_size=8).hexdigest()
    return digest
