"""A change is found by comparing the state before and after, so no form and no file has to report its own."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction

from chatapp import postgres
from chatapp.audit.models import Action, Event

State = Mapping[str, Mapping[str, Any]]
"""The values of each subject, such as `agents.helper`. Those at their default may be left out."""

CONSOLE = "(command line)"
"""No username has brackets."""

_LOCK = 0x6175646974


@dataclass(frozen=True)
class Hidden:
    """A value that is compared, but never stored."""

    value: object = field(repr=False)


@contextmanager
def exclusively() -> Iterator[None]:
    """A transaction beside which nobody else changes the configuration or the people."""
    with transaction.atomic():
        postgres.lock(_LOCK)
        postgres.allow_idling()
        yield


@contextmanager
def recording(actor: str, state: Callable[[], State]) -> Iterator[None]:
    """A transaction whose changes to the state are this actor's."""
    with exclusively():  # Two at once would each be credited with the other's changes.
        before = state()
        yield
        Event.objects.bulk_create(_events(actor, before, state()))


def note(actor: str, action: Action, subject: str, **values: str) -> None:
    """For what leaves no state to compare."""
    Event.objects.create(actor=actor, action=action, subject=subject, changes=[[k, None, v] for k, v in values.items()])


def _events(actor: str, before: State, after: State) -> Iterator[Event]:
    for subject in {**before, **after}:
        if before.get(subject) == after.get(subject):
            continue
        old, new = (dict(_flat(state.get(subject, {}))) for state in (before, after))
        keys = [key for key in old | new if old.get(key) != new.get(key)]
        changes = [[key, _shown(old.get(key), "(secret)"), _shown(new.get(key), "(new secret)")] for key in keys]
        action = Action.ADDED if subject not in before else Action.CHANGED if subject in after else Action.REMOVED
        yield Event(actor=actor, action=action, subject=subject, changes=changes)


def _flat(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{key}.")
        elif isinstance(value, list) and value and isinstance(value[0], Mapping):
            yield from _flat({f"{key}[{at}]": item for at, item in enumerate(value)}, prefix)
        else:
            yield prefix + key, value


def _shown(value: object, if_hidden: str) -> str | None:
    if isinstance(value, Hidden):
        return if_hidden
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
