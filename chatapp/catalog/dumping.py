"""The catalog as a TOML document, for `dump`."""

import msgspec

from chatapp.catalog.configured import Configured
from chatapp.catalog.models import Agent, Collection, SiteSettings
from chatapp.catalog.tables import SERVICES, STACKS, AgentTable, CollectionTable, Table, TeamTable, columns


def dump() -> Table:
    """Everything but the secrets. `apply` keeps those that a document leaves out."""
    rows = Agent.objects.select_related("backend").prefetch_related("groups", *STACKS).order_by("slug")
    services = {
        key: {row.slug: _component(row, choice) for row in model.objects.all()}
        for key, (model, choice) in SERVICES.items()
    }
    document = {
        "site": {"public_links": True} if SiteSettings.current().public_links else {},
        **services,
        "collections": {row.slug: _collection(row) for row in Collection.objects.all()},
        "agents": {row.slug: _agent(row) for row in rows if not row.mode},
        "teams": {row.slug: _agent(row) for row in rows if row.mode},
    }
    return {key: tables for key, tables in document.items() if tables}


def _collection(row: Collection) -> Table:
    values = {"search": row.search, "backend": row.backend.slug if row.backend else "", "model": row.model}
    return _written(CollectionTable, values | {"groups": _groups(row)})


def _agent(row: Agent) -> Table:
    table = TeamTable if row.mode else AgentTable
    values = {
        "backend": row.backend and row.backend.slug,
        "members": [member.agent.slug for member in row.members.select_related("agent")] if row.mode else [],
        "moderator": row.moderator.slug if row.moderator else "",
        "picture": row.picture,
        "starters": row.starter_list,
        "groups": _groups(row),
        **{column: getattr(row, column) for column in columns(table)},
        **{key: [_component(stacked, "use") for stacked in getattr(row, key).all()] for key in STACKS},
    }
    return _written(table, values)


def _component(row: Configured, choice: str) -> Table:
    return {choice: row.use, **row.shown_settings(), **row.variables()}


def _groups(row: Agent | Collection) -> list[str]:
    return sorted(group.name for group in row.groups.all())


def _written(table: type[msgspec.Struct], values: Table) -> Table:
    """The table's keys, but for those at their default."""
    return {f.name: values[f.name] for f in msgspec.structs.fields(table) if values[f.name] not in (f.default, [])}
