"""The events of one A2A task as updates."""

import json
from collections.abc import Iterable, Sequence
from hashlib import blake2b

from a2a.types import Artifact, Message, Part, StreamResponse, TaskState, TaskStatus
from google.protobuf.json_format import MessageToDict

from agents.connectors.failures import excerpt
from agents.connectors.text import storable
from agents.errors import RunError
from agents.parts import Thought, Update
from agents.remote.speech import Speech, attachment
from agents.updates import Finish, Notice

WAITING = (TaskState.TASK_STATE_INPUT_REQUIRED, TaskState.TASK_STATE_AUTH_REQUIRED)
_FAILURES = {
    TaskState.TASK_STATE_FAILED: "The remote agent's task failed.",
    TaskState.TASK_STATE_REJECTED: "The remote agent declined the task.",
    TaskState.TASK_STATE_CANCELED: "The remote agent's task was cancelled.",
}
_ENDS = (TaskState.TASK_STATE_COMPLETED, *WAITING, *_FAILURES)


class Answer:
    """A task that is taken up again, or polled, shows again what it has already said. That is told only once."""

    def __init__(self, context: str, told: Sequence[str]) -> None:
        self.context, self.task = context, ""
        self.has_ended = False
        self._status = TaskStatus()
        self._old = frozenset(told)
        self._artifacts: set[str] = set()
        self._files_told: set[str] = set()
        self._speech = Speech()
        self._thoughts: list[str] = []

    def told(self) -> list[str]:
        """Marks for what has been said, if the task is to go on in another turn."""
        if self._status.state not in WAITING:
            return []
        texts = (_mark(key, self._speech.said(key).encode()) for key in self._artifacts)
        return sorted({*self._old, *self._files_told, *texts, _status_mark(self._status)})

    def read(self, event: StreamResponse) -> list[Update]:
        match event.WhichOneof("payload"):
            case "artifact_update":
                change = event.artifact_update
                self.context, self.task = change.context_id or self.context, change.task_id or self.task
                return self._artifact(change.artifact, append=change.append)
            case "status_update":
                news = event.status_update
                self.context, self.task = news.context_id or self.context, news.task_id or self.task
                return self._read_status(news.status)
            case "task":
                task = event.task
                self.context, self.task = task.context_id or self.context, task.id
                fresh = (a for a in task.artifacts if _mark(a.artifact_id, _text(a.parts).encode()) not in self._old)
                updates = [update for artifact in fresh for update in self._artifact(artifact, append=False)]
                is_known = task.status == self._status or _status_mark(task.status) in self._old
                return updates if is_known else updates + self._read_status(task.status)
            case "message":
                self.context, self.has_ended = event.message.context_id or self.context, True
                return self._message(event.message)
        return []

    def conclude(self) -> list[Update]:
        state = self._status.state
        if problem := _FAILURES.get(state):
            raise RunError(problem, excerpt(_text(self._status.message.parts)) * (state == TaskState.TASK_STATE_FAILED))
        # Some agents give their whole answer as reports of progress.
        updates = [] if self._speech or self._files_told else self._speech.append("", "".join(self._thoughts))
        if state == TaskState.TASK_STATE_AUTH_REQUIRED:
            updates.append(Notice("The agent is waiting for you to authorise it. Send a message once you have."))
        elif state in WAITING:
            updates.append(Notice("The agent is waiting for your answer."))
        return [*updates, Finish()]

    def _read_status(self, status: TaskStatus) -> list[Update]:
        self._status, self.has_ended = status, status.state in _ENDS
        if self.has_ended:  # A failure's message may be a stack trace, which only staff should see.
            return [] if status.state == TaskState.TASK_STATE_FAILED else self._message(status.message)
        if not (text := _text(status.message.parts)):
            return self._files("", status.message.parts)
        is_new_sentence = self._thoughts and self._thoughts[-1].endswith((".", "…", "!", "?")) and text[0].isupper()
        self._thoughts.append(f"\n\n{text}" if is_new_sentence else text)
        return self._speech.interrupt(Thought(storable(self._thoughts[-1]))) + self._files("", status.message.parts)

    def _message(self, message: Message) -> list[Update]:
        text = _text(message.parts)
        said = [] if self._speech.has_said(text) else self._speech.append(f"message {message.message_id}", text)
        return said + self._files("", message.parts)

    def _artifact(self, artifact: Artifact, *, append: bool) -> list[Update]:
        self._artifacts.add(key := artifact.artifact_id)
        said = (self._speech.append if append else self._speech.replace)(key, _text(artifact.parts))
        return said + self._files(artifact.name, artifact.parts)

    def _files(self, name: str, parts: Iterable[Part]) -> list[Update]:
        updates: list[Update] = []
        for part in (part for part in parts if part.raw or part.url):
            if (mark := _mark(part.filename + part.url, part.raw)) not in self._old | self._files_told:
                self._files_told.add(mark)
                found = attachment(part.filename or name, part.media_type, url=part.url, data=part.raw)
                updates += self._speech.interrupt(found)
        return updates


def _text(parts: Iterable[Part]) -> str:
    return "".join([_as_code(part) if part.HasField("data") else part.text for part in parts])


def _as_code(part: Part) -> str:
    value = json.loads(json.dumps(MessageToDict(part.data)), parse_float=_number)
    return f"\n```json\n{json.dumps(value, indent=2, ensure_ascii=False, sort_keys=True)}\n```\n"


def _number(text: str) -> float:
    """Protobuf has only floats, and would show every 3 as 3.0."""
    return int(text[:-2]) if text.endswith(".0") else float(text)


def _status_mark(status: TaskStatus) -> str:
    return _mark("status", status.SerializeToString(deterministic=True))


def _mark(name: str, content: bytes) -> str:
    return blake2b(name.encode() + content, digest_size=8).hexdigest()
