from chatapp.catalog.models.agents import Access, Agent
from chatapp.catalog.models.budgets import Period, Price, Quota
from chatapp.catalog.models.collections import Collection, Search
from chatapp.catalog.models.services import Backend, McpServer, Service, SignIn
from chatapp.catalog.models.site import SiteSettings
from chatapp.catalog.models.stacks import Middleware, Provider, Stacked, Tool
from chatapp.catalog.models.teams import Member, Team

__all__ = [
    "Access",
    "Agent",
    "Backend",
    "Collection",
    "McpServer",
    "Member",
    "Middleware",
    "Period",
    "Price",
    "Provider",
    "Quota",
    "Search",
    "Service",
    "SignIn",
    "SiteSettings",
    "Stacked",
    "Team",
    "Tool",
]
