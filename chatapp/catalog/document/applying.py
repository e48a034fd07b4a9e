"""The catalog from a TOML document, for `apply`."""

import json
from pathlib import Path

import msgspec
from django.db import transaction

from chatapp.catalog.configured import Configured, SettingError, convert
from chatapp.catalog.document import budgets
from chatapp.catalog.document.rows import groups_named, named, save, under
from chatapp.catalog.document.tables import (
    SERVICES,
    STACKS,
    AgentTable,
    CollectionTable,
    Document,
    StackRow,
    Table,
    TeamTable,
    columns,
)
from chatapp.catalog.models import Agent, Backend, Collection, Member, SignIn, SiteSettings, Team
from chatapp.catalog.portraits import portrait_at


@transaction.atomic
def apply(table: Table, folder: Path = Path()) -> None:
    """Make everything in the document as it says, or change nothing. What it does not name is left alone.

    The paths in it are relative to `folder`.
    """
    document = convert(table, Document)
    if document.site:
        with under("site"):
            vars(site := SiteSettings.current()).update(msgspec.structs.asdict(document.site))
            save(site)
    for key, (model, choice) in SERVICES.items():
        for slug, service in getattr(document, key).items():
            with under(f"{key}.{slug}"):
                row = model._default_manager.filter(slug=slug).first() or model(slug=slug)
                settings = dict(convert(service, Table))
                for column in model.columns:
                    with under(column):
                        setattr(row, column, convert(settings.pop(column), int) if column in settings else None)
                _configure(row, settings, choice)
                save(row)
                groups_named(row.mapped_groups if isinstance(row, SignIn) else [])
    for slug, collection in document.collections.items():
        with under(f"collections.{slug}"):
            _apply_collection(slug, convert(collection, CollectionTable))
    _apply_agents(document, folder)
    budgets.apply(document)


def _apply_collection(slug: str, table: CollectionTable) -> None:
    collection = Collection.objects.filter(slug=slug).first() or Collection(slug=slug)
    collection.search, collection.model = table.search, table.model
    collection.backend = named(Backend, "backend", table.backend) if table.backend else None
    save(collection).groups.set(groups_named(table.groups))


def _apply_agents(document: Document, folder: Path) -> None:
    """First each by itself, and then how they use one another, so that their order in the file does not matter."""
    applied: dict[str, tuple[Agent, AgentTable | TeamTable]] = {}
    for key in ("agents", "teams"):
        for slug, given in getattr(document, key).items():
            with under(path := f"{key}.{slug}"):
                table = convert(given, AgentTable) if key == "agents" else convert(given, TeamTable)
                applied[path] = (_apply_row(slug, table, folder), table)
    for path, (row, table) in applied.items():
        if isinstance(row, Team) and isinstance(table, TeamTable):
            with under(path):
                _apply_members(row, table)
    for path, (row, table) in applied.items():
        with under(path):
            for key, model in STACKS.items():
                _apply_stack(row, model, key, getattr(table, key, []))
            if row.mode:
                Agent.objects.get(pk=row.pk).build()  # Its middleware has to suit every member.


def _apply_row(slug: str, table: AgentTable | TeamTable, folder: Path) -> Agent:
    model = Team if isinstance(table, TeamTable) else Agent
    row = model.objects.filter(slug=slug).first() or model(slug=slug)
    if row.pk and bool(row.mode) != (model is Team):
        raise SettingError("", f"There is {'a team' if row.mode else 'an agent'} of this name.")
    for column in columns(type(table)):
        setattr(row, column, getattr(table, column))
    row.name, row.starters, row.moderator = table.name or slug, "\n".join(table.starters), None
    if table.picture != row.picture:
        row.picture = table.picture and portrait_at(table.picture, folder)
    if isinstance(table, AgentTable):
        row.backend = named(Backend, "backend", table.backend)
        if isinstance(table.output_schema, dict):
            row.output_schema = json.dumps(table.output_schema, indent=2, ensure_ascii=False, default=str)
    save(row, exclude=["backend"]).groups.set(groups_named(table.groups))
    # What it used until now must not be taken for part of a cycle.
    row.members.all().delete()
    row.tools.exclude(delegate=None).delete()
    return row


def _apply_members(team: Team, table: TeamTable) -> None:
    members = [named(Agent, "members", slug) for slug in table.members]
    team.moderator = named(Agent, "moderator", table.moderator) if table.moderator else None
    team.check_members(members)
    team.save()
    Member.objects.bulk_create(Member(team=team, agent=agent, position=at) for at, agent in enumerate(members))


def _apply_stack(agent: Agent, model: type[StackRow], key: str, entries: list[str | Table]) -> None:
    unused: list[StackRow] = list(model.objects.filter(agent=agent))
    for position, entry in enumerate(entries):
        table = {"use": entry} if isinstance(entry, str) else entry
        # A row that is reused keeps its secrets, wherever in the stack it moves.
        row = next((row for row in unused if row.use == table.get("use")), None) or model(agent=agent)
        unused = [other for other in unused if other is not row]
        row.position = position
        with under(f"{key}[{position}]"):
            _configure(row, table, "use")
            save(row)
    for row in unused:
        row.delete()


def _configure(row: Configured, table: Table, choice: str) -> None:
    settings = dict(table)
    try:
        row.configure(str(settings.pop(choice, "")), settings)
    except SettingError as error:
        raise SettingError(choice if error.key == "use" else error.key, error.problem) from None
