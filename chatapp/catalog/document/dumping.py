"""The catalog as a TOML document, for `dump`."""

from collections import defaultdict
from zlib import crc32

import msgspec
from django.contrib.auth.models import Group
from django.db.models import FETCH_PEERS, Prefetch, QuerySet

from chatapp.audit.trail import Hidden, State
from chatapp.catalog.configured import Configured
from chatapp.catalog.document.tables import (
    SERVICES,
    STACKS,
    AgentTable,
    CollectionTable,
    QuotaTable,
    SiteTable,
    Table,
    TeamTable,
    columns,
)
from chatapp.catalog.models import Agent, Collection, Price, Quota, SiteSettings


def dump(*, with_hidden: bool = False) -> Table:
    """Everything but the secrets. `apply` keeps those that a document leaves out."""
    stacks = (Prefetch(key, model.objects.fetch_mode(FETCH_PEERS)) for key, model in STACKS.items())
    rows = Agent.objects.prefetch_related("backend", "moderator", "groups", "members__agent", *stacks).order_by("slug")
    collections = Collection.objects.select_related("backend").prefetch_related("groups")
    services = {
        key: {row.slug: _component(row, choice, with_hidden) for row in model._default_manager.all()}
        for key, (model, choice) in SERVICES.items()
    }
    document = {
        "site": _written(SiteTable, vars(SiteSettings.current())),
        **services,
        "collections": {row.slug: _collection(row) for row in collections},
        "agents": {row.slug: _agent(row, with_hidden) for row in rows if not row.mode},
        "teams": {row.slug: _agent(row, with_hidden) for row in rows if row.mode},
        "prices": _prices(),
        "quotas": quotas(Quota.objects.all()),
    }
    return {key: tables for key, tables in document.items() if tables}


def audited() -> State:
    """The catalog as the audit trail compares it."""
    document = dump(with_hidden=True)
    state: Table = {"site": document.pop("site", {})} | {f"groups.{group}": {} for group in Group.objects.all()}
    for key, tables in document.items():
        for slug, table in tables.items():
            if picture := table.get("picture"):
                table["picture"] = f"(picture {crc32(picture.encode()):08x})"
            state[f"{key}.{slug}"] = table
    return state


def quotas(rows: QuerySet[Quota]) -> Table:
    return {row.slug: _quota(row) for row in rows.select_related("user", "group", "agent")}


def _prices() -> Table:
    tables: Table = defaultdict(dict)
    for price in Price.objects.select_related("backend"):
        rates = {rate: getattr(price, rate) for rate in Price.RATES}
        tables[price.backend.slug][price.model] = {key: float(rate) for key, rate in rates.items() if rate is not None}
    return dict(tables)


def _quota(row: Quota) -> Table:
    names = {"user": str(row.user or ""), "group": str(row.group or ""), "agent": row.agent.slug if row.agent else ""}
    return _written(QuotaTable, vars(row) | names | {"cost": row.cost and float(row.cost)})


def _collection(row: Collection) -> Table:
    values = {"search": row.search, "backend": row.backend.slug if row.backend else "", "model": row.model}
    return _written(CollectionTable, values | {"groups": _groups(row)})


def _agent(row: Agent, with_hidden: bool) -> Table:
    table = TeamTable if row.mode else AgentTable
    values = {
        "backend": row.backend and row.backend.slug,
        "members": [member.agent.slug for member in row.members.all()],
        "moderator": row.moderator.slug if row.moderator else "",
        "picture": row.picture,
        "starters": row.starter_list,
        "groups": _groups(row),
        **{column: getattr(row, column) for column in columns(table)},
        **{key: [_component(stacked, "use", with_hidden) for stacked in getattr(row, key).all()] for key in STACKS},
    }
    return _written(table, values)


def _component(row: Configured, choice: str, with_hidden: bool) -> Table:
    own = {name: value for name in getattr(row, "columns", ()) if (value := getattr(row, name))}
    secrets = {name: Hidden(value) for name, value in row.stored_secrets(row.use).items()} if with_hidden else {}
    return {choice: row.use, **row.shown_settings(), **own, **secrets, **row.variables()}


def _groups(row: Agent | Collection) -> list[str]:
    return sorted(group.name for group in row.groups.all())


def _written(table: type[msgspec.Struct], values: Table) -> Table:
    """The table's keys, but for those at their default."""
    return {f.name: values[f.name] for f in msgspec.structs.fields(table) if values[f.name] not in (f.default, [])}
