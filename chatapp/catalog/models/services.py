"""What lies outside Parley: backends and MCP servers."""

from typing import Any

from django.apps import apps
from django.db import models
from django.utils import timezone

from agents import registry
from agents.components import Connector
from chatapp.catalog.configured import Configured


class Service(Configured):
    """Something outside Parley, which agents and their layers name."""

    slug = models.SlugField("name", unique=True, help_text="Letters, digits, - and _. Only admins see it.")

    class Meta:
        abstract = True
        ordering = ["slug"]

    def __str__(self) -> str:
        return self.slug

    def save(self, **options: Any) -> None:
        super().save(**options)
        # Any of them may have been built with it.
        apps.get_model("catalog", "Agent").objects.update(changed_at=timezone.now())

    @property
    def is_file_only(self) -> bool:
        return self.use in self.registry and self.registry[self.use].file_only


class Backend(Service):
    registry = registry.connectors

    @property
    def connector(self) -> type[Connector]:
        """Not for templates, which would call it."""
        return registry.connectors.get(self.use, Connector)

    @property
    def notice(self) -> str:
        return self.connector.notice

    @property
    def is_remote(self) -> bool:
        return self.connector.is_remote


class McpServer(Service):
    registry = registry.mcp_transports

    class Meta(Service.Meta):
        verbose_name = "MCP server"
