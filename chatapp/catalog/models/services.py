"""What lies outside Parley: backends and MCP servers."""

from typing import Any

from django.apps import apps
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from agents import registry
from agents.components import Connector
from chatapp.catalog.configured import Configured


def rebuild_agents() -> None:
    """Call this after saving anything that an agent may have been built with."""
    apps.get_model("catalog", "Agent").objects.update(changed_at=timezone.now())


class Service(Configured):
    """Something outside Parley, which agents and their layers name."""

    slug = models.SlugField(_("name"), unique=True, help_text=_("Letters, digits, - and _. Only admins see it."))

    class Meta:
        abstract = True
        ordering = ["slug"]

    def __str__(self) -> str:
        return self.slug

    def save(self, **options: Any) -> None:
        super().save(**options)
        rebuild_agents()

    @property
    def is_file_only(self) -> bool:
        return self.use in self.registry and self.registry[self.use].file_only


class Backend(Service):
    registry = registry.connectors

    class Meta(Service.Meta):
        verbose_name = _("backend")
        verbose_name_plural = _("backends")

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
        verbose_name = _("MCP server")
        verbose_name_plural = _("MCP servers")
