"""An agent's middleware, context providers and tools, each in its order."""

from collections.abc import Mapping

from django.core.exceptions import ValidationError
from django.db import models
from django.utils.translation import gettext_lazy as _

from agents import registry
from agents.components import Layer
from agents.model_call import unfit_for_remote
from chatapp.catalog.configured import Configured
from chatapp.catalog.models.agents import Agent
from chatapp.catalog.models.collections import Collection
from chatapp.catalog.models.services import Backend, McpServer
from chatapp.catalog.models.teams import refuse_cycle


class Stacked(Configured):
    reference_kinds = ("backend", "server", "delegate", "collection")

    position = models.PositiveSmallIntegerField(_("position"), default=0)
    backend = models.ForeignKey(Backend, models.PROTECT, null=True, blank=True, editable=False, related_name="+")
    server = models.ForeignKey(McpServer, models.PROTECT, null=True, blank=True, editable=False, related_name="+")
    delegate = models.ForeignKey(Agent, models.PROTECT, null=True, blank=True, editable=False, related_name="+")
    collection = models.ForeignKey(Collection, models.PROTECT, null=True, blank=True, editable=False, related_name="+")

    class Meta:
        abstract = True
        ordering = ["position", "pk"]
        default_permissions = ()  # Those of its agent apply.

    def __str__(self) -> str:
        agent = getattr(self, "agent", None)
        return (
            _("%(component)s of %(agent)s") % {"component": self.use, "agent": agent}
            if self.use and agent
            else self.use
        )

    def refer(self, references: Mapping[str, tuple[str, object]]) -> None:
        super().refer(references)
        if self.delegate and (agent := getattr(self, "agent", None)):
            refuse_cycle(references["delegate"][0], agent, self.delegate)


class Middleware(Stacked):
    registry = registry.middleware

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="middleware")

    class Meta(Stacked.Meta):
        verbose_name = verbose_name_plural = _("middleware")

    def clean(self) -> None:
        layer = registry.middleware.get(self.use, Layer)
        is_remote = self.agent.backend and self.agent.backend.is_remote
        if is_remote and layer.level != "agent" and (problem := unfit_for_remote([layer])):
            raise ValidationError(problem)


class Provider(Stacked):
    registry = registry.providers

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="providers")

    class Meta(Stacked.Meta):
        verbose_name = _("context provider")
        verbose_name_plural = _("context providers")


class Tool(Stacked):
    registry = registry.tools

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="tools")

    class Meta(Stacked.Meta):
        verbose_name = _("tool")
        verbose_name_plural = _("tools")

    def clean(self) -> None:
        if self.agent.backend and not self.agent.backend.connector.takes_tools:
            raise ValidationError(_("The backend %(name)s cannot use tools.") % {"name": self.agent.backend})
