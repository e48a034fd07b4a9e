"""A run's trace as it is stored: a line of JSON in its turn, with long texts in the conversation's pieces."""

from collections.abc import Iterator
from dataclasses import dataclass

import msgspec
from django.utils.translation import gettext, gettext_noop

from agents import Finish, RefusedError, RunError, Usage
from agents.components import Component
from agents.trace import Kind, Step
from chatapp.inspector.changes import Change, changes_of
from chatapp.inspector.pieces import Pieces


class Row(msgspec.Struct, omit_defaults=True):
    """One step. Times are in milliseconds from the start of the run."""

    kind: Kind
    name: str
    depth: int
    began: float
    ended: float
    spoke: float | None = None
    problem: str = ""
    purpose: str = ""
    usage: Usage | None = None
    backend: str = ""
    model: str = ""
    """As it was asked for. The name is the backend's own for it."""
    changes: str = ""
    """The digest of a list of `Change`. It and `sent` are recorded only for staff."""
    sent: str = ""


@dataclass(frozen=True)
class Recording:
    line: str
    pieces: Pieces | None


def record(run: Step, *, with_content: bool) -> Recording:
    pieces = Pieces() if with_content else None
    secrets = set(_secrets(run)) if with_content else set()

    def keep(text: bytes) -> str:
        for secret in secrets:
            text = text.replace(secret, b"[secret]")
        return pieces.add(text.decode()) if pieces and text else ""

    def rows(parent: Step, depth: int) -> Iterator[Row]:
        for step in parent.children:
            row = _row(step, depth, run.began)
            if with_content:
                changes = _changes(step)
                row.changes, row.sent = keep(msgspec.json.encode(changes)) if changes else "", keep(step.sent)
            yield row
            yield from rows(step, depth + 1)

    return Recording(msgspec.json.encode(list(rows(run, 0))).decode() + "\n", pieces)


def read(trace: str) -> list[list[Row]]:
    """The rows of each run that wrote a turn: one, and one more for each approval."""
    return [msgspec.json.decode(line, type=list[Row]) for line in trace.split("\n") if line]


def _row(step: Step, depth: int, zero: float) -> Row:
    def at(moment: float) -> float:
        return round((moment - zero) * 1000, 1)

    row = Row(step.kind, step.name, depth, at(step.began), at(step.ended or step.began), problem=_problem(step))
    if step.kind == "model" and step.request:
        row.spoke = at(step.spoke) if step.spoke else None
        row.purpose = "" if step.request.purpose == "reply" else step.request.purpose
        row.backend, row.model = getattr(step.request.connector, "booked_as", ""), step.request.model
        for update in step.updates:
            if isinstance(update, Usage):
                row.usage = update
            elif isinstance(update, Finish):
                row.name = update.model or row.name
    return row


def _problem(step: Step) -> str:
    """An error is told once, at the step where it arose."""
    if step.error and not any(child.error is step.error for child in step.children):
        if isinstance(step.error, RefusedError):
            return gettext_noop("Refused")
        return step.error.explanation if isinstance(step.error, RunError) else gettext_noop("Failed")
    if step.kind == "tool" and Finish("failed") in step.updates:
        return gettext_noop("Failed")
    return gettext_noop("Stopped") if step.stopped and step.kind in ("model", "tool") else ""


def _changes(step: Step) -> list[Change]:
    if step.kind == "model" and isinstance(step.error, RunError) and step.error.detail:
        return [Change(gettext("The backend said"), after=step.error.detail)]
    return list(changes_of(step)) if step.kind == "layer" else []


def _secrets(step: Step) -> Iterator[bytes]:
    """A key travels in a header, and no header is recorded. But someone may have pasted one into the text too."""
    if step.request and isinstance(connector := step.request.connector, Component):
        # A server that needs no key is often given a short word, which would match anywhere.
        yield from (msgspec.json.encode(value)[1:-1] for value in connector.secret_values() if len(value) >= 12)
    for child in step.children:
        yield from _secrets(child)
