from chatapp.catalog.models.agents import Access, Agent
from chatapp.catalog.models.services import Backend, McpServer, Service
from chatapp.catalog.models.site import SiteSettings
from chatapp.catalog.models.stacks import Middleware, Provider, Stacked, Tool

__all__ = [
    "Access",
    "Agent",
    "Backend",
    "McpServer",
    "Middleware",
    "Provider",
    "Service",
    "SiteSettings",
    "Stacked",
    "Tool",
]
