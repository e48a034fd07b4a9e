"""What lies outside Parley: backends, MCP servers and sign-in providers."""

from typing import Any, ClassVar

from django.apps import apps
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from msgspec.structs import replace

from agents import registry
from agents.components import Connector
from chatapp.catalog.configured import Configured
from chatapp.catalog.openid import OpenId, mapping


def rebuild_agents() -> None:
    """Call this after saving anything that an agent may have been built with."""
    apps.get_model("catalog", "Agent").objects.update(changed_at=timezone.now())


class Service(Configured):
    """Something outside Parley, which agents and their layers name."""

    columns: ClassVar[tuple[str, ...]] = ()
    """What a file sets besides the component's settings."""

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
    columns = ("concurrency",)

    concurrency = models.PositiveSmallIntegerField(
        _("calls at once"),
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(10_000)],
        help_text=_("Further calls wait in a queue, in which people take turns. Blank is no limit."),
    )

    class Meta(Service.Meta):
        verbose_name = _("backend")
        verbose_name_plural = _("backends")

    def build(self) -> Any:
        return replace(super().build(), booked_as=self.slug)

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


class SignIn(Service):
    registry = {OpenId.use: OpenId}

    class Meta(Service.Meta):
        verbose_name = _("sign-in provider")
        verbose_name_plural = _("sign-in providers")

    @property
    def label(self) -> str:
        return str(self.settings.get("label", "SSO"))

    @property
    def mapped_groups(self) -> list[str]:
        return [group for _value, group in mapping(self.settings.get("groups", ()))]
