"""The tables of the catalog's TOML document."""

from typing import Annotated, Any, Literal

import msgspec

from agents.agent import MAX_RESULT_CHARACTERS, MAX_ROUNDS
from agents.teams import Mode
from chatapp.catalog.models import Agent, Backend, McpServer, Middleware, Provider, Service, SignIn, Tool

Table = dict[str, Any]
StackRow = Tool | Middleware | Provider

SERVICES: dict[str, tuple[type[Service], str]] = {
    "backends": (Backend, "connector"),
    "mcp_servers": (McpServer, "transport"),
    "sign_in": (SignIn, "protocol"),
}
STACKS: dict[str, type[StackRow]] = {"tools": Tool, "middleware": Middleware, "providers": Provider}


class SiteTable(msgspec.Struct, forbid_unknown_fields=True):
    public_links: bool = False
    keep_conversations_days: int | None = None
    keep_usage_days: int | None = None
    keep_audit_days: int | None = None


class Document(msgspec.Struct, forbid_unknown_fields=True):
    site: SiteTable | None = None
    backends: Table = {}
    mcp_servers: Table = {}
    sign_in: Table = {}
    collections: Table = {}
    agents: Table = {}
    teams: Table = {}
    prices: dict[str, Table] = {}
    quotas: Table = {}


class PriceTable(msgspec.Struct, forbid_unknown_fields=True):
    input: float
    output: float
    cached: float | None = None
    cache_write: float | None = None


class QuotaTable(msgspec.Struct, forbid_unknown_fields=True):
    period: Literal["day", "month"]
    user: str = ""
    group: str = ""
    agent: str = ""
    each: bool = False
    messages: int | None = None
    tokens: int | None = None
    cost: float | None = None


class CollectionTable(msgspec.Struct, forbid_unknown_fields=True):
    search: Literal["joined", "keyword", "vector"] = "joined"
    backend: str = ""
    model: str = ""
    groups: list[str] = []


class Pickable(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    """What agents and teams have in common."""

    name: str = ""
    description: str = ""
    picture: str = ""
    starters: list[Annotated[str, msgspec.Meta(pattern=r"^[^\r\n]+$")]] = []
    instructions: str = ""
    groups: list[str] = []
    middleware: list[str | Table] = []
    providers: list[str | Table] = []


class AgentTable(Pickable):
    backend: str
    model: str = ""
    vision: bool = False
    context_tokens: int | None = None
    max_tokens: int | None = None
    temperature: Annotated[float, msgspec.Meta(ge=0)] | None = None  # Django's validators let `nan` pass.
    reasoning_effort: str = ""
    max_rounds: int = MAX_ROUNDS
    max_result_characters: int = MAX_RESULT_CHARACTERS
    output_schema: str | Table = ""
    tools: list[str | Table] = []


class TeamTable(Pickable):
    members: list[str]
    mode: Mode = "round-robin"
    rounds: int = 1
    moderator: str = ""


def columns(table: type[Pickable]) -> list[str]:
    """The keys whose values go to and from the row as they are."""
    names = (name for name in table.__struct_fields__ if name not in ("picture", "starters"))
    return [name for name in names if not Agent._meta.get_field(name).is_relation]
