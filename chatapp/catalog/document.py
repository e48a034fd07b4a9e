"""The catalog as a TOML document: what `apply` reads and `dump` writes."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from django.contrib.auth.models import Group
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db import models, transaction

from agents.agent import MAX_RESULT_CHARACTERS, MAX_ROUNDS
from chatapp.catalog.configured import Configured, SettingError, convert
from chatapp.catalog.models import Agent, Backend, McpServer, Middleware, Provider, SiteSettings, Tool
from chatapp.catalog.portraits import portrait_at

Row = TypeVar("Row", bound=models.Model)
Stacked = Tool | Middleware | Provider
Table = dict[str, Any]


class _Site(msgspec.Struct, forbid_unknown_fields=True):
    public_links: bool = False


class _Document(msgspec.Struct, forbid_unknown_fields=True):
    site: _Site | None = None
    backends: Table = {}
    mcp_servers: Table = {}
    agents: Table = {}


class _Agent(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    backend: str
    model: str = ""
    name: str = ""
    description: str = ""
    picture: str = ""
    starters: list[Annotated[str, msgspec.Meta(pattern=r"^[^\r\n]+$")]] = []
    instructions: str = ""
    vision: bool = False
    context_tokens: int | None = None
    max_tokens: int | None = None
    temperature: Annotated[float, msgspec.Meta(ge=0)] | None = None  # Django's validators let `nan` pass.
    reasoning_effort: str = ""
    max_rounds: int = MAX_ROUNDS
    max_result_characters: int = MAX_RESULT_CHARACTERS
    output_schema: str | Table = ""
    groups: list[str] = []
    tools: list[str | Table] = []
    middleware: list[str | Table] = []
    providers: list[str | Table] = []


_COLUMNS = [
    name
    for name in _Agent.__struct_fields__
    if name not in ("picture", "starters") and not Agent._meta.get_field(name).is_relation
]
_SERVICES: dict[str, tuple[type[Backend | McpServer], str]] = {
    "backends": (Backend, "connector"),
    "mcp_servers": (McpServer, "transport"),
}
_STACKS: dict[str, type[Stacked]] = {"tools": Tool, "middleware": Middleware, "providers": Provider}


@transaction.atomic
def apply(table: Table, folder: Path = Path()) -> None:
    """Make each backend, server and agent in the document as it says, or change nothing. Others are left alone.

    The paths in it are relative to `folder`.
    """
    document = convert(table, _Document)
    if document.site:
        SiteSettings.objects.update_or_create(msgspec.structs.asdict(document.site))
    for key, (model, choice) in _SERVICES.items():
        for slug, service in getattr(document, key).items():
            with _under(f"{key}.{slug}"):
                row = model.objects.filter(slug=slug).first() or model(slug=slug)
                _configure(row, convert(service, Table), choice)
                _save(row)
    for slug, agent in document.agents.items():
        with _under(f"agents.{slug}"):
            _apply_agent(slug, convert(agent, _Agent), folder)


def dump() -> Table:
    """Everything but the secrets. `apply` keeps those that a document leaves out."""
    agents = Agent.objects.select_related("backend").prefetch_related("groups", *_STACKS)
    services = {
        key: {row.slug: _dump_component(row, choice) for row in model.objects.all()}
        for key, (model, choice) in _SERVICES.items()
    }
    site = {"site": {"public_links": True}} if SiteSettings.current().public_links else {}
    return site | services | {"agents": {agent.slug: _dump_agent(agent) for agent in agents.order_by("slug")}}


def _apply_agent(slug: str, table: _Agent, folder: Path) -> None:
    agent = Agent.objects.filter(slug=slug).first() or Agent(slug=slug)
    if not (backend := Backend.objects.filter(slug=table.backend).first()):
        raise SettingError("backend", f"There is no backend named {table.backend!r}.")
    for column in _COLUMNS:
        setattr(agent, column, getattr(table, column))
    agent.backend, agent.name, agent.starters = backend, table.name or slug, "\n".join(table.starters)
    if table.picture != agent.picture:
        agent.picture = table.picture and portrait_at(table.picture, folder)
    if isinstance(table.output_schema, dict):
        agent.output_schema = json.dumps(table.output_schema, indent=2, ensure_ascii=False, default=str)
    _save(agent)
    with _under("groups"):
        agent.groups.set([Group.objects.filter(name=name).first() or _save(Group(name=name)) for name in table.groups])
    for key, model in _STACKS.items():
        _apply_stack(agent, model, key, getattr(table, key))


def _apply_stack(agent: Agent, model: type[Stacked], key: str, entries: list[str | Table]) -> None:
    unused: list[Stacked] = list(model.objects.filter(agent=agent))
    for position, entry in enumerate(entries):
        table = {"use": entry} if isinstance(entry, str) else entry
        # A row that is reused keeps its secrets, wherever in the stack it moves.
        row = next((row for row in unused if row.use == table.get("use")), None) or model(agent=agent)
        unused = [other for other in unused if other is not row]
        row.position = position
        with _under(f"{key}[{position}]"):
            _configure(row, table, "use")
            _save(row)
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
        picture=agent.picture,
        starters=agent.starter_list,
        groups=sorted(group.name for group in agent.groups.all()),
        **{column: getattr(agent, column) for column in _COLUMNS},
    )
    for key in _STACKS:
        setattr(table, key, [_dump_component(row, "use") for row in getattr(agent, key).all()])
    # `omit_defaults` compares by identity, and so misses a number that was read from the database.
    defaults = {field.name: field.default for field in msgspec.structs.fields(_Agent)}
    return {key: value for key, value in msgspec.to_builtins(table).items() if value != defaults[key]}


def _dump_component(row: Configured, choice: str) -> Table:
    return {choice: row.use, **row.shown_settings(), **row.variables()}


def _save(row: Row) -> Row:
    try:
        row.full_clean()
    except ValidationError as error:
        key, problems = next(iter(error.message_dict.items()))
        raise SettingError("" if key in ("slug", NON_FIELD_ERRORS) else key, problems[0]) from None
    row.save()
    return row


@contextmanager
def _under(path: str) -> Iterator[None]:
    """Make errors name their key from the top of the document."""
    try:
        yield
    except SettingError as error:
        raise SettingError(f"{path}.{error.key}".rstrip("."), error.problem) from None
