"""The catalog as a TOML document: what `apply` reads and `dump` writes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, TypeVar

import msgspec
from django.contrib.auth.models import Group
from django.core.exceptions import ValidationError
from django.db import models, transaction

from chatapp.catalog.configured import Configured, SettingError, convert
from chatapp.catalog.models import Agent, Backend, Middleware, Provider

Row = TypeVar("Row", bound=models.Model)
Table = dict[str, Any]


class _Document(msgspec.Struct, forbid_unknown_fields=True):
    backends: Table = {}
    agents: Table = {}


class _Agent(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    backend: str
    model: str
    name: str = ""
    instructions: str = ""
    vision: bool = False
    context_tokens: int | None = None
    max_tokens: int | None = None
    temperature: Annotated[float, msgspec.Meta(ge=0)] | None = None  # Django's validators let `nan` pass.
    reasoning_effort: str = ""
    groups: list[str] = []
    middleware: list[str | Table] = []
    providers: list[str | Table] = []


_COLUMNS = [name for name in _Agent.__struct_fields__ if not Agent._meta.get_field(name).is_relation]


@transaction.atomic
def apply(table: Table) -> None:
    """Make each backend and agent in the document as it says, or change nothing. Others are left alone."""
    document = convert(table, _Document)
    for slug, backend in document.backends.items():
        with _under(f"backends.{slug}"):
            _apply_backend(slug, convert(backend, Table))
    for slug, agent in document.agents.items():
        with _under(f"agents.{slug}"):
            _apply_agent(slug, convert(agent, _Agent))


def dump() -> Table:
    """Everything but the secrets. `apply` keeps those that a document leaves out."""
    agents = Agent.objects.select_related("backend").prefetch_related("groups", "middleware", "providers")
    return {
        "backends": {backend.slug: _dump_component(backend, "connector") for backend in Backend.objects.all()},
        "agents": {agent.slug: _dump_agent(agent) for agent in agents.order_by("slug")},
    }


def _apply_backend(slug: str, table: Table) -> None:
    backend = Backend.objects.filter(slug=slug).first() or Backend(slug=slug)
    _configure(backend, table, "connector")
    _save(backend)


def _apply_agent(slug: str, table: _Agent) -> None:
    agent = Agent.objects.filter(slug=slug).first() or Agent(slug=slug)
    if not (backend := Backend.objects.filter(slug=table.backend).first()):
        raise SettingError("backend", f"There is no backend named {table.backend!r}.")
    for column in _COLUMNS:
        setattr(agent, column, getattr(table, column))
    agent.backend, agent.name = backend, table.name or slug
    _save(agent)
    with _under("groups"):
        agent.groups.set([Group.objects.filter(name=name).first() or _save(Group(name=name)) for name in table.groups])
    _apply_stack(agent, Middleware, "middleware", table.middleware)
    _apply_stack(agent, Provider, "providers", table.providers)


def _apply_stack(agent: Agent, model: type[Middleware | Provider], key: str, entries: list[str | Table]) -> None:
    unused: list[Middleware | Provider] = list(model.objects.filter(agent=agent))
    for position, entry in enumerate(entries):
        table = {"use": entry} if isinstance(entry, str) else entry
        # A row that is reused keeps its secrets, wherever in the stack it moves.
        row = next((row for row in unused if row.use == table.get("use")), None) or model(agent=agent)
        unused = [other for other in unused if other is not row]
        row.position = position
        with _under(f"{key}[{position}]"):
            _configure(row, table, "use")
        row.save()
    for row in unused:
        row.delete()


def _configure(row: Configured, table: Table, choice: str) -> None:
    settings = dict(table)
    try:
        row.configure(str(settings.pop(choice, "")), settings)
    except SettingError as error:
        raise SettingError(choice if error.key == "use" else error.key, error.problem) from None


def _dump_agent(agent: Agent) -> Table:
    table = _Agent(
        backend=agent.backend.slug,
        groups=sorted(group.name for group in agent.groups.all()),
        middleware=[_dump_component(row, "use") for row in agent.middleware.all()],
        providers=[_dump_component(row, "use") for row in agent.providers.all()],
        **{column: getattr(agent, column) for column in _COLUMNS},
    )
    return dict(msgspec.to_builtins(table))


def _dump_component(row: Configured, choice: str) -> Table:
    variables = {name: secret for name, secret in row.stored_secrets(row.use).items() if isinstance(secret, dict)}
    return {choice: row.use, **dict(sorted(row.settings.items())), **variables}


def _save(row: Row) -> Row:
    try:
        row.full_clean()
    except ValidationError as error:
        key, problems = next(iter(error.message_dict.items()))
        raise SettingError("" if key == "slug" else key, problems[0]) from None
    row.save()
    return row


@contextmanager
def _under(path: str) -> Iterator[None]:
    """Make errors name their key from the top of the document."""
    try:
        yield
    except SettingError as error:
        raise SettingError(f"{path}.{error.key}".rstrip("."), error.problem) from None
